import { lookup, Resolver } from 'node:dns/promises';
import { BrineError, hasCode, messageOf } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';
import { oneWord } from '../host/parameters.ts';

export const moduleDoc: ModuleDoc = {
  summary: "Look up a name's addresses in DNS. The program `dig` is not needed.",
  example: `
brine '*' dig.A www.example.com
brine '*' dig.AAAA www.example.com nameserver=192.0.2.53`,
  guide: 'network.md#dns',
  differences: [
    'A name server that is silent or reports a failure is an error. Salt returns an empty list.',
  ],
};

const addresses = (type: 'A' | 'AAAA'): FunctionDefinition =>
  defineFunction({
    summary: `The addresses in a name's ${type} records, as a list. It is empty if there are none.`,
    args: {
      host: oneWord.describe(
        'The full name to look up, such as `www.example.com`. `/etc/hosts` is not read.',
      ),
      nameserver: oneWord
        .optional()
        .describe(
          'The name or address of the server to ask. Unless given, those of `/etc/resolv.conf` are asked.',
        ),
    },
    effect: 'reads-host',
    async run({ host, nameserver }, { log }) {
      const resolver = new Resolver({ timeout: 2000, tries: 3 });
      try {
        if (nameserver) resolver.setServers([(await lookup(nameserver)).address]);
        return await (type === 'A' ? resolver.resolve4(host) : resolver.resolve6(host));
      } catch (error) {
        // systemd-resolved says SERVFAIL of any name without a dot.
        const failed = hasCode(error, 'ESERVFAIL') && host.includes('.');
        // With no `nameserver`, a refusal is also what a host without DNS gets.
        if (failed || hasCode(error, 'ETIMEOUT') || (nameserver && hasCode(error, 'ECONNREFUSED')))
          throw new BrineError(`DNS gave no answer: ${messageOf(error)}`);
        if (!hasCode(error, 'ENODATA', 'ENOTFOUND')) log.warn(`dig.${type}: ${messageOf(error)}`);
        return [];
      }
    },
  });

export const A = addresses('A');
export const AAAA = addresses('AAAA');
