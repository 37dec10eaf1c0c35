export { callFunction as function } from './function.ts';
export { parallel_runners, runner, wheel } from './runners.ts';
export { state } from './state.ts';
export { wait_for_event } from './wait.ts';
