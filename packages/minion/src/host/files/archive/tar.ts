import { BrineError } from '@brine/common/errors/error.ts';
import { runChecked } from '@brine/common/process/run.ts';
import { searchPath } from '@brine/common/process/which.ts';
import { CONTROL_ESCAPES } from '@brine/common/text/escapes.ts';
import { fromRaw } from '../edit/text-file.ts';
import type { ArchiveFormat, Member, Reading } from './members.ts';

/** Options that would make tar read or write outside the empty folder that it is given. */
const REFUSED = /^(-[a-zA-Z]*[PCOf]|--(abs|dir|to-|keep-newer|file=))/;
const KEEPING = /^(-[a-zA-Z]*k|--(skip-old|keep-old))/;
const QUOTED = /"((?:[^"\\]|\\.)*)"/g;

function unquote(quoted: string): string {
  const raw = quoted.replace(/\\([0-7]{3})|\\(.)/g, (_, octal?: string, letter = '') =>
    octal
      ? String.fromCharCode(parseInt(octal, 8))
      : (CONTROL_ESCAPES[String(letter)] ?? String(letter)),
  );
  return fromRaw(raw);
}

const namesIn = (line: string): string[] =>
  Array.from(line.matchAll(QUOTED), ([, quoted = '']) => unquote(quoted));

/** The first word may be in tar's old style, as `zxvf`. */
function optionsOf(words: readonly string[]): string[] {
  const options = words
    .map((word, at) => (at === 0 && !word.startsWith('-') ? `-${word.replaceAll('f', '')}` : word))
    .map((word) => (/^-[a-zA-Z]+$/.test(word) ? word.replace(/[xv]/g, '') : word))
    .filter((word) => word !== '-' && word !== '--verbose');
  const refused = options.find((word) => REFUSED.test(word));
  if (refused) throw new BrineError(`The tar option '${refused}' is not supported`);
  return options;
}

async function runTar(flags: string[], { path, options, signal }: Reading): Promise<string[]> {
  const input = ['--quoting-style=c', '--force-local', '-f', path];
  const argv = ['tar', ...flags, ...input, ...optionsOf(options)];
  const env = { PATH: searchPath().join(':'), LC_ALL: 'C' };
  return (await runChecked(argv, { env, signal })).split('\n');
}

function memberOf(line: string): Member[] {
  const [name, target] = namesIn(line);
  if (!name || line.startsWith('V')) return [];
  const kind = line.startsWith('d') ? 'folder' : line.startsWith('l') ? 'link' : 'file';
  const sameAs = line.startsWith('h') ? target : undefined;
  return [{ name: name.replace(/(?<=.)\/$/, ''), kind, sameAs }];
}

/** GNU tar, which detects the compression from the file's first bytes. */
export const tar: ArchiveFormat = {
  async list(reading) {
    const names = reading.options.length > 0 ? '--show-transformed-names' : '--absolute-names';
    return (await runTar(['-tv', '--numeric-owner', names], reading)).flatMap(memberOf);
  },
  async unpack(reading, members, folder) {
    const printed = await runTar(['-xv', '-C', folder], reading);
    return reading.options.length > 0 ? printed.flatMap(namesIn) : members.map(({ name }) => name);
  },
  keepsExisting: (options) => optionsOf(options).some((word) => KEEPING.test(word)),
};
