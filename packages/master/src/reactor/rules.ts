import { reactorMap } from '@brine/common/config/events.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { SourceError } from '@brine/common/errors/source-error.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { describeIssue } from '@brine/common/values/schemas.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';

/** Each tag glob of the `reactor` setting, with its files. */
export function reactorRules({ reactor }: MasterConfig): [string, string[]][] {
  if (typeof reactor !== 'string') return reactor.flatMap((entry) => [...entry]);
  const { data, error } = reactorMap.safeParse(loadYaml(readText(reactor), reactor) ?? []);
  if (error) throw new SourceError(describeIssue(error), { file: reactor });
  return data.flatMap((entry) => [...entry]);
}
