import { InvalidArgumentError, Option, type Command } from 'commander';
import type { TargetType } from '@brine/common/targeting/target-types.ts';
import type { Target } from '../control/service.ts';

const KINDS: readonly (readonly [flags: string, type: TargetType, help: string])[] = [
  ['-L, --list', 'list', 'ids, with commas between'],
  ['-E, --pcre', 'pcre', 'a regular expression for the start of the id'],
  ['-G, --grain', 'grain', 'GRAIN:GLOB'],
  ['-P, --grain-pcre', 'grain_pcre', 'GRAIN:REGEX'],
  ['-I, --pillar', 'pillar', 'KEY:GLOB, in pillar'],
  ['-J, --pillar-pcre', 'pillar_pcre', 'KEY:REGEX, in pillar'],
  ['-S, --ipcidr', 'ipcidr', 'an address or a network'],
  ['-N, --nodegroup', 'nodegroup', "a nodegroup of the master's config"],
  ['-C, --compound', 'compound', "a compound, such as 'G@role:web and not L@web2'"],
];
const nameOf = (flags: string): string => new Option(flags).attributeName();

const UNIT_MS: Readonly<Record<string, number>> = {
  '': 1000,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
};
const LONGEST_MS = 366 * 86_400_000;

/** `90`, `90s`, `15m`, `2h` or `7d`, in milliseconds. */
export function parseDuration(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)([smhd]?)$/.exec(text) ?? [];
  const ms = Math.round(Number(amount) * (UNIT_MS[unit] ?? NaN));
  if (ms > 0 && ms <= LONGEST_MS) return ms;
  throw new InvalidArgumentError(
    'Give a time above 0 and up to a year, such as 30, 15m, 2h or 7d.',
  );
}

export function parseCount(text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number above 0.');
}

export function addTargetOptions(program: Command): Command {
  for (const [flags, , help] of KINDS) {
    const others = KINDS.map(([other]) => nameOf(other)).filter((name) => name !== nameOf(flags));
    program.addOption(new Option(flags, `the target is ${help}`).conflicts(others));
  }
  return program
    .option('--delimiter <text>', 'what parts a grain or pillar target, in place of a colon')
    .option('-t, --timeout <seconds>', 'how long a minion has to take the job', parseDuration);
}

/** The target that a parsed command line gives. With no flag it is a glob of ids. */
export function targetOf(program: Command, text: string): Target {
  const targetType = KINDS.find(([flags]) => program.getOptionValue(nameOf(flags)))?.[1] ?? 'glob';
  const target = targetType === 'list' ? text.split(/[\s,]+/).filter(Boolean) : text;
  return { target, targetType, delimiter: program.opts<{ delimiter?: string }>().delimiter };
}
