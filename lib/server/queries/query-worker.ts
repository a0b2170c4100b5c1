import { serveTasks } from '@/lib/pipeline/workers/serve-tasks';
import { queryTasks } from './query-tasks';

serveTasks(queryTasks);
