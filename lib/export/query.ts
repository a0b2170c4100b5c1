import type { Query } from '@/lib/query/filter';
import { PAGE_PARAMETERS } from '@/lib/query/paging';
import { choiceParameter, integerParameter } from '@/lib/query/parameters';
import { FLAME_PARAMETERS } from '@/lib/views/flame/flame';
import { ROOFLINE_PARAMETERS } from '@/lib/views/gpu/roofline';
import { CALL_PARAMETERS, CALL_TABLE_PARAMETERS } from '@/lib/views/syscalls/syscalls';
import { EVENT_TABLE_NAMES } from './formats';

/** Exports take the parameters of the views that they are made from. */
export const EXPORT_PARAMETERS = {
  ...FLAME_PARAMETERS,
  ...PAGE_PARAMETERS,
  ...ROOFLINE_PARAMETERS,
  ...CALL_TABLE_PARAMETERS,
  ...CALL_PARAMETERS,
  table: choiceParameter(EVENT_TABLE_NAMES),
  /** Rows in each table of a text. */
  limit: integerParameter(1, 2 ** 31),
};

export type ExportQuery = Query<typeof EXPORT_PARAMETERS>;
