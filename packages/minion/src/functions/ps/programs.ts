// The functions that give the lines of a program as it prints them.
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';
import { checked, runProgram, tryProgram } from '../../host/program.ts';

export const psaux = defineFunction({
  summary: 'A list of the pattern, the lines of `ps aux` that match it, and their count as text.',
  args: { name: scalarText.describe('A regular expression to search each line for.') },
  effect: 'reads-host',
  async run({ name }, context) {
    const pattern = compilePattern(name);
    const lines = (await runProgram(context, ['ps', 'auxww']))
      .split('\n')
      // The command that asks has the pattern among its arguments.
      .filter((line) => pattern.search(line) && !line.includes(' ps.psaux '));
    return [name, lines, `${lines.length} occurrence(s).`];
  },
});

const socketLines = (...argv: string[]): FunctionDefinition =>
  defineFunction({
    summary: `A list of some text, and the lines of \`${argv.join(' ')}\` that contain it.`,
    args: { name: scalarText.describe("The text, such as a program's name.") },
    effect: 'reads-host',
    async run({ name }, context) {
      const lines = (await runProgram(context, argv)).split('\n');
      return [name, lines.filter((line) => line.includes(name))];
    },
  });

export const netstat = socketLines('netstat', '-nap');
export const ss = socketLines('ss', '-neap');

export const lsof = defineFunction({
  summary: "A list of a program's name, and what `lsof` prints of its open files.",
  args: { name: scalarText.describe("The start of the program's name.") },
  effect: 'reads-host',
  async run({ name }, context) {
    const argv = ['lsof', '-c', name];
    // Its status is 1 when nothing matches.
    return [name, checked(argv, await tryProgram(context, argv), [1]).stdout];
  },
});
