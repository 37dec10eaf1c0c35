import { hostname } from 'node:os';
import { dict } from '@brine/common/values/value.ts';
import { defineFunction } from '../../define/define-function.ts';
import { fullyQualifiedName, qualifiedNamesOf } from '../../host/names.ts';
import { readLinks } from '../../host/network/interfaces.ts';

export const get_hostname = defineFunction({
  summary: "The kernel's name for the host.",
  args: {},
  effect: 'reads-host',
  grain: 'nodename',
  run: () => hostname(),
});

export const get_fqdn = defineFunction({
  summary: "The host's fully qualified name.",
  args: {},
  effect: 'reads-host',
  grain: 'fqdn',
  run: (_, { log }) => fullyQualifiedName(log),
});

export const fqdns = defineFunction({
  summary: "The names that the host's addresses resolve back to.",
  args: {},
  effect: 'reads-host',
  grain: 'fqdns',
  run: async (_, { log }) => dict({ fqdns: await qualifiedNamesOf(await readLinks(), log) }),
});
