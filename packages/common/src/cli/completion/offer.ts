import type { Command, Option } from 'commander';
import { parametersOf, type Described } from '../../registry/describe.ts';

/** A word, or a word with what it means. */
export type Candidate = string | readonly [word: string, meaning: string];

/** What may stand at the cursor. It need not be narrowed to what has been typed. */
export type Offer = 'files' | 'folders' | readonly Candidate[];

export interface Cursor {
  /** The program, having parsed the words before the cursor. */
  readonly program: Command;
  /** The option whose value is being typed, if it is not an argument. */
  readonly option: Option | undefined;
}

/** Completes what the options' declarations cannot, such as minions' ids. */
export type Completer = (cursor: Cursor) => Offer | Promise<Offer>;

interface Definitions {
  get(name: string): Promise<Described | undefined>;
  all(): Promise<ReadonlyMap<string, Described>>;
}

/** For a program that takes a call: functions' names or, after one, its keywords. */
export function completeCalls(definitions: Definitions): Completer {
  return async ({ program, option }) => {
    if (option) return [];
    const [name] = program.args;
    if (name === undefined || program.getOptionValue('doc'))
      return Array.from(await definitions.all(), ([each, { summary }]) => [each, summary] as const);
    const definition = await definitions.get(name);
    return (definition ? parametersOf(definition).taken : [])
      .filter((parameter) => !parameter.name.startsWith('*'))
      .map((parameter) => `${parameter.name}=`);
  };
}
