import { reactorMap } from './events.ts';
import type { MasterConfig } from './master.ts';
import { SourceError } from '../errors/source-error.ts';
import { readText } from '../files/read-text.ts';
import { describeIssue } from '../values/schemas.ts';
import { loadYaml } from '../yaml/load.ts';

/** Each tag glob of the `reactor` setting, with its files. */
export function reactorRules({ reactor }: MasterConfig): [string, string[]][] {
  if (typeof reactor !== 'string') return reactor.flatMap((entry) => [...entry]);
  const { data, error } = reactorMap.safeParse(loadYaml(readText(reactor), reactor) ?? []);
  if (error) throw new SourceError(describeIssue(error), { file: reactor });
  return data.flatMap((entry) => [...entry]);
}
