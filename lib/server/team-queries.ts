import { anchorOf, followPins } from './pin-anchors';
import { translateView } from './shared-view';

/** What comments and share links need to know of a report's samples. These run in the query workers. */
export const teamQueries = { anchorOf, followPins, translateView };
