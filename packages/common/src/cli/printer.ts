import { appendFileSync, openSync } from 'node:fs';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { STATE_OUTPUTS, type SharedConfig } from '../config/shared.ts';
import { formatOutput, FORMATS, type Format } from '../output/format.ts';
import { paintFor } from '../output/palette.ts';
import { StatusLine } from '../output/status-line.ts';
import type { Style } from '../output/style.ts';
import { flag } from '../values/schemas.ts';
import type { Value } from '../values/value.ts';

export interface OutputFlags {
  readonly out?: Format;
  readonly outIndent?: number | 'pretty';
  readonly outFile?: string;
  readonly outFileAppend?: boolean;
  readonly color: boolean;
  readonly forceColor?: boolean;
  readonly stateOutput?: string;
  readonly stateVerbose?: boolean;
}

const FOR_PEOPLE: readonly Format[] = [
  'nested',
  'highstate',
  'findings',
  'drift',
  'txt',
  'table',
  'profile',
];

function parseIndent(text: string): number | 'pretty' {
  if (text === 'pretty') return text;
  if (/^-?\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number.');
}

function parseFlag(text: string): boolean {
  const { data } = flag.safeParse(text);
  if (data === undefined) throw new InvalidArgumentError('Give True or False.');
  return data;
}

/** Adds an option together with Salt's other spellings of it, which the help leaves out. */
export function addSpellings(program: Command, option: Option, ...others: string[]): void {
  program.addOption(option);
  for (const other of others) {
    const spelling = new Option(option.required ? `${other} <value>` : other).hideHelp();
    if (option.argChoices) spelling.choices(option.argChoices);
    program.addOption(spelling).on(`option:${spelling.name()}`, (text: string) => {
      const value = option.required ? (option.parseArg?.(text, undefined) ?? text) : !option.negate;
      program.setOptionValue(option.attributeName(), value);
    });
  }
}

export function addOutputOptions(program: Command): Command {
  const add = (option: Option, ...others: string[]): void =>
    addSpellings(program, option, ...others);
  add(new Option('--out <format>', 'how to print results').choices(FORMATS), '--output');
  add(
    new Option('--out-indent <n>', 'indent JSON or YAML by n; -1 gives one line').argParser(
      parseIndent,
    ),
    '--output-indent',
  );
  add(new Option('--out-file <file>', 'write results to a file'), '--output-file');
  add(new Option('--out-file-append', 'add to that file'), '--output-file-append');
  add(new Option('--no-color', 'never use colour'), '--no-colour');
  add(new Option('--force-color', 'use colour even in a pipe'), '--force-colour');
  add(
    new Option('--state-output <mode>', 'how much of each state to show').choices(STATE_OUTPUTS),
    '--state_output',
  );
  add(
    new Option('--state-verbose <bool>', 'False hides unchanged states').argParser(parseFlag),
    '--state_verbose',
  );
  return program;
}

/** Writes a program's results where, and as, its flags and config ask. */
export class Printer {
  readonly status = new StatusLine();
  readonly style: Style;
  /** The format that the user chose, if any. */
  readonly format: Format | undefined;
  /** Opened at once, since the program may go on as the master's user. */
  readonly #file: number | undefined;

  constructor(flags: OutputFlags, config: SharedConfig) {
    const forced = flags.forceColor ?? (flags.color && config.color ? undefined : false);
    this.format = flags.out ?? config.output ?? undefined;
    this.style = {
      paint: paintFor(flags.outFile ? {} : process.stdout, forced),
      indent: flags.outIndent,
      state_output: flags.stateOutput ?? config.state_output,
      state_verbose: flags.stateVerbose ?? config.state_verbose,
      state_output_diff: config.state_output_diff,
      state_output_profile: config.state_output_profile,
    };
    if (flags.outFile) this.#file = openSync(flags.outFile, flags.outFileAppend ? 'a' : 'w');
  }

  /** Whether people read the output, rather than a parser. */
  get forPeople(): boolean {
    return FOR_PEOPLE.includes(this.format ?? 'nested');
  }

  /** Formats `data` in the format that the user chose, or else in `suits`. */
  text(data: Value, suits: Format = 'nested', failed = false): Promise<string> {
    return formatOutput(this.format ?? suits, data, this.style, failed);
  }

  async result(data: Value, suits?: Format, failed?: boolean): Promise<void> {
    this.write(await this.text(data, suits, failed));
  }

  write(text: string): void {
    this.status.clear();
    if (this.#file === undefined) process.stdout.write(text);
    else appendFileSync(this.#file, text);
  }

  /** `test.version` must answer as Salt would, so a person is told on stderr whose version that is. */
  explainVersion(fun: string, whereOwnIs: string): void {
    if (fun !== 'test.version' || !this.forPeople) return;
    process.stderr.write(`That is the release of Salt that Brine follows. ${whereOwnIs}\n`);
  }

  /** A line that is not a result. It goes to stderr when a parser reads stdout. */
  remark(text: string): void {
    this.status.clear();
    (this.forPeople ? process.stdout : process.stderr).write(`${text}\n`);
  }
}
