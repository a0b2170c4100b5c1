import { STATE_NAMES, type StateName } from '@/lib/profile/profile';
import type { Query } from '@/lib/query/filter';
import { PAGE_PARAMETERS } from '@/lib/query/paging';
import { choiceParameter, integerParameter, SWITCH } from '@/lib/query/parameters';
import { FLAME_PARAMETERS } from '@/lib/views/flame/flame';
import { ROOFLINE_PARAMETERS } from '@/lib/views/gpu/roofline';
import { CALL_PARAMETERS, CALL_TABLE_PARAMETERS } from '@/lib/views/syscalls/syscalls';
import { OFF_CPU_PARAMETERS } from '@/lib/views/waiting/waiting';
import { WHY_PARAMETERS } from '@/lib/views/waiting/why';
import { GRAPH_NAMES, TABLE_NAMES } from './formats';

type StateZooms = Record<`zoom.${StateName}`, typeof FLAME_PARAMETERS.zoom>;

/** Exports take the parameters of the views that they are made from. */
export const EXPORT_PARAMETERS = {
  ...FLAME_PARAMETERS,
  ...PAGE_PARAMETERS,
  ...ROOFLINE_PARAMETERS,
  ...CALL_TABLE_PARAMETERS,
  ...CALL_PARAMETERS,
  ...OFF_CPU_PARAMETERS,
  ...WHY_PARAMETERS,
  table: choiceParameter(TABLE_NAMES),
  graph: choiceParameter(GRAPH_NAMES),
  /** As the flame graph's page has them. With `split` there is a graph for each state, which has a zoom of its own. */
  layout: choiceParameter(['flame', 'icicle', 'tree']),
  heavy: SWITCH,
  split: SWITCH,
  ...(Object.fromEntries(STATE_NAMES.map((state) => [`zoom.${state}`, FLAME_PARAMETERS.zoom])) as StateZooms),
  /** Rows in each table of a text. */
  limit: integerParameter(1, 2 ** 31),
};

export type ExportQuery = Query<typeof EXPORT_PARAMETERS>;
