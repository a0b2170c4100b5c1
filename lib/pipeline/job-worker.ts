import { jobTasks } from './job-tasks';
import { serveTasks } from './workers/serve-tasks';

serveTasks(jobTasks);
