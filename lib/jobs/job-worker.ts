import { serveTasks } from '@/lib/workers/serve-tasks';
import { jobTasks } from './job-tasks';

serveTasks(jobTasks);
