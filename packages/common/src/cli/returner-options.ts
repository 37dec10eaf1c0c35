import { InvalidArgumentError, type Command } from 'commander';
import { returnerNames } from '../config/returners.ts';
import { unlessInvalid } from '../errors/error.ts';
import { returnToOf, type ReturnTo } from '../protocol/return-to.ts';
import { describeIssue } from '../values/schemas.ts';
import { Dict } from '../values/value.ts';
import { loadYaml } from '../yaml/load.ts';

export interface ReturnerFlags {
  readonly return?: string[];
  readonly return_config?: string;
  readonly return_kwargs?: Dict;
}

function parseNames(text: string, earlier: string[] = []): string[] {
  const { data, error } = returnerNames.safeParse([...earlier, text]);
  if (error) throw new InvalidArgumentError(describeIssue(error));
  return data;
}

export function parseMapping(text: string): Dict {
  const value = unlessInvalid(() => loadYaml(text, 'argument'));
  if (value instanceof Dict) return value;
  throw new InvalidArgumentError("expected a mapping, such as '{key: value}'");
}

export const addReturnerOptions = (program: Command): Command =>
  program
    .option('--return <names>', 'also give each return to these returners', parseNames)
    .option('--return_config <prefix>', "use the returners' settings that have this prefix")
    .option('--return_kwargs <mapping>', "override the returners' settings", parseMapping);

export const returnToIn = (flags: ReturnerFlags): ReturnTo | undefined =>
  returnToOf(flags.return ?? [], flags.return_config, flags.return_kwargs);
