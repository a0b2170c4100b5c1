import { serveTasks } from '@/lib/workers/serve-tasks';
import { earlyTasks } from './early-tasks';

serveTasks(earlyTasks);
