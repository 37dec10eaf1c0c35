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
  summary: "The host's fully qualified domain name, or its plain name if it has none.",
  args: {},
  differences: [
    "Where the host's name is an alias of 127.0.0.1, it gives the same as the `fqdn` grain. Salt gives `localhost`.",
  ],
  effect: 'reads-host',
  grain: 'fqdn',
  run: (_, { log }) => fullyQualifiedName(log),
});

export const fqdns = defineFunction({
  summary: "The names that the host's addresses resolve back to, as a list under `fqdns`.",
  args: {},
  effect: 'reads-host',
  grain: 'fqdns',
  run: async (_, { log }) => dict({ fqdns: await qualifiedNamesOf(await readLinks(), log) }),
});
