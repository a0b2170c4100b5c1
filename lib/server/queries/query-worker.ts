import { serveTasks } from '@/lib/workers/serve-tasks';
import { queryTasks } from './query-tasks';

serveTasks(queryTasks);
