import { defineFunction } from '../define/define-function.ts';
import { tryProgram } from '../host/program.ts';

export const version = defineFunction({
  summary: 'The version of the installed nginx.',
  args: {},
  effect: 'reads-host',
  run: async (_, context) =>
    (await tryProgram(context, ['nginx', '-v'])).stderr.replace(/^.*\/|\n.*/g, ''),
});
