export { callFunction as function } from './salt/function.ts';
export { parallel_runners, runner, wheel } from './salt/runners.ts';
export { state } from './salt/state.ts';
export { wait_for_event } from './salt/wait.ts';
