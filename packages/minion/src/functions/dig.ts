import { lookup, Resolver } from 'node:dns/promises';
import { BrineError, hasCode, messageOf } from '@brine/common/errors/error.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';
import { oneWord } from '../host/parameters.ts';

const addresses = (type: 'A' | 'AAAA'): FunctionDefinition =>
  defineFunction({
    summary: `A name's ${type} records in DNS. It fails if the server is silent or fails.`,
    args: { host: oneWord, nameserver: oneWord.optional() },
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
