import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { whole } from '@brine/common/values/schemas.ts';
import { linkTarget } from './files/status.ts';
import type { Host } from './host.ts';
import { absolutePath, oneWord } from './parameters.ts';
import { runProgram, tryProgram } from './program.ts';

/** Red Hat's `alternatives` goes by this name too, and takes the same actions. */
const PROGRAM = 'update-alternatives';

export const groupName = oneWord
  .pipe(z.string().regex(/^[^/-][^/]*$/, 'expected the name of an alternative'))
  .describe("The alternative's name in `/etc/alternatives`, such as `editor`.");

export const choiceParameters = {
  name: groupName,
  path: absolutePath.describe('The absolute path of the choice, such as `/usr/bin/vim.basic`.'),
};
export const installParameters = {
  name: groupName,
  link: absolutePath.describe(
    'The common path that leads to the current choice, such as `/usr/bin/editor`.',
  ),
  path: absolutePath.describe(
    'The absolute path of the choice to add, such as `/usr/bin/vim.basic`.',
  ),
  priority: whole.describe(
    'The rank of this choice. In automatic mode, the choice with the highest is used.',
  ),
};

export interface Group {
  /** The output of `update-alternatives --display`, or its error. */
  readonly text: string;
  readonly automatic: boolean;
  /** The priority of each choice, by its path. Empty if there is no such group. */
  readonly priorities: ReadonlyMap<string, number>;
}

export async function readGroup(host: Host, name: string): Promise<Group> {
  const { stdout, stderr } = await tryProgram(host, [PROGRAM, '--display', name]);
  const choices = stdout.matchAll(/^(\/.*) - (?:family \S+ )?priority (-?\d+)$/gm);
  return {
    text: stdout || stderr,
    automatic: /^\S+ - (auto mode|status is auto)/.test(stdout),
    priorities: new Map(Array.from(choices, ([, path = '', rank]) => [path, Number(rank)])),
  };
}

export const currentChoice = (name: string): string | undefined =>
  linkTarget(`/etc/alternatives/${name}`);

export function alter(
  host: Host,
  action: 'install' | 'remove' | 'set' | 'auto',
  ...operands: string[]
): Promise<string> {
  return runProgram(host, [PROGRAM, `--${action}`, ...operands]);
}

/** The `--slave` options that re-register a choice's secondary links, such as manual pages. */
function followersOf({ text }: Group, path: string): string[] {
  const own = text.split(/^(?=\S)/m).find((block) => block.startsWith(`${path} - `)) ?? '';
  const links = new Map(
    Array.from(text.matchAll(/^ +slave (\S+) is (.*)$/gm), ([, name, link]) => [name, link]),
  );
  return [...own.matchAll(/^ +(?:slave|follower) (\S+): (\/.*)$/gm)].flatMap(
    ([, name = '', target = '']) => {
      const link = links.get(name);
      if (link) return ['--slave', link, name, target];
      throw new BrineError(
        `${path} would lose its link ${name}; to change its priority, remove it first`,
      );
    },
  );
}

/** Reinstalling an existing choice keeps its secondary links. */
export async function installChoice(
  { name, link, path, priority }: Arguments<typeof installParameters>,
  host: Host,
): Promise<string> {
  const followers = followersOf(await readGroup(host, name), path);
  return alter(host, 'install', link, name, path, String(priority), ...followers);
}
