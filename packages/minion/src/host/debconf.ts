import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { which } from '@brine/common/process/which.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import type { Host } from './host.ts';
import { oneWord } from './parameters.ts';
import { runProgram, tryProgram } from './program.ts';

export const debconfName = oneWord.pipe(z.string().regex(/^[^#]/, 'it cannot start with #'));

export const answerType = z.enum([
  'string',
  'password',
  'boolean',
  'select',
  'multiselect',
  'note',
  'text',
  'title',
  'seen',
]);

/** Whitespace is kept, except the final newline of a YAML block scalar. */
export const answerText = scalarText
  .transform((text) => text.replace(/\n$/, ''))
  .refine((text) => !/[\n\r\0]/.test(text), 'expected a single line');

export type Selection = Readonly<Record<'owner' | 'question' | 'type' | 'value', string>>;

export function parseSelections(text: string): Selection[] {
  const lines = text.matchAll(/^[ \t]*([^#\s]\S*)[ \t]+(\S+)[ \t]+(\S+)[ \t]?(.*)/gm);
  return Array.from(lines, ([, owner = '', question = '', type = '', value = '']) => ({
    owner,
    question,
    type,
    value,
  }));
}

const formatSelection = ({ owner, question, type, value }: Selection): string =>
  `${owner} ${question} ${type} ${value}\n`;

const canRead = (): boolean => which('debconf-get-selections') !== undefined;

export function requireDebconfUtils(): void {
  if (!canRead()) throw new BrineError('debconf needs the package debconf-utils');
}

export async function readSelections(host: Host): Promise<Selection[]> {
  requireDebconfUtils();
  return parseSelections(await runProgram(host, ['debconf-get-selections']));
}

/** The current selections, or none if debconf-utils is not installed yet. */
export const heldSelections = async (host: Host): Promise<Selection[]> =>
  canRead() ? readSelections(host) : [];

export function except(all: readonly Selection[], others: readonly Selection[]): Selection[] {
  const known = new Set(others.map(formatSelection));
  return all.filter((selection) => !known.has(formatSelection(selection)));
}

/** The wanted selections that debconf does not have yet. */
export const lacking = async (host: Host, wanted: readonly Selection[]): Promise<Selection[]> =>
  except(wanted, await heldSelections(host));

export async function loadSelections(host: Host, text: string): Promise<void> {
  const ran = await tryProgram(host, ['debconf-set-selections'], { stdin: text });
  // A line of an unknown type is skipped with a warning and exit status 0.
  if (ran.code === 0 && !ran.stderr.includes('skipping line')) return;
  throw new BrineError(`debconf-set-selections failed: ${ran.stderr}`);
}

/** One at a time, since a value that ends in a backslash would take in the next line. */
export const setSelection = (host: Host, selection: Selection): Promise<void> =>
  loadSelections(host, formatSelection(selection));
