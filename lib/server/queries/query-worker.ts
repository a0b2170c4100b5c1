import { loadX86Decoder } from '@/lib/symbols/machine-code/x86';
import { serveTasks } from '@/lib/workers/serve-tasks';
import { queryTasks } from './query-tasks';

serveTasks(queryTasks);
// While it has nothing else to do, and not when the first function is opened.
loadX86Decoder();
