import type { Log } from '@brine/common/log/log.ts';
import { formatAddress, parseAddress, type Address } from '@brine/common/network/address.ts';
import { netmaskOf, networkOf, parseCidr } from '@brine/common/network/cidr.ts';

export interface ResolverConfig {
  readonly nameservers: Address[];
  readonly sortlist: string[];
  readonly options: string[];
  domain: string;
  search: string[];
}

/** An IPv4 entry without a mask has that of its class: A, B or C. */
function sortEntry(word: string): string | undefined {
  const cidr = parseCidr(word);
  if (!cidr) return undefined;
  const octet = cidr.value >> 24n;
  const classful = octet < 128n ? 8 : octet < 192n ? 16 : 24;
  const prefix = cidr.version === 4 && !word.includes('/') ? classful : cidr.prefix;
  return [networkOf({ ...cidr, prefix }), netmaskOf(cidr.version, prefix)]
    .map(formatAddress)
    .join('/');
}

/** Reads the text of a resolv.conf. */
export function parseResolverConfig(text: string, log: Log): ResolverConfig {
  const config: ResolverConfig = {
    nameservers: [],
    sortlist: [],
    options: [],
    domain: '',
    search: [],
  };
  function readable<T>(words: string[], parse: (word: string) => T | undefined): T[] {
    return words.flatMap((word) => {
      const parsed = parse(word);
      if (parsed === undefined) log.warn(`resolv.conf: '${word}' is not an address`);
      return parsed ?? [];
    });
  }
  for (const line of text.split('\n')) {
    const [keyword = '', ...words] = line.replace(/(^|\s)[#;].*/s, '').match(/\S+/g) ?? [];
    const key = keyword.toLowerCase();
    if (key === 'nameserver') config.nameservers.push(...readable(words.slice(0, 1), parseAddress));
    else if (key === 'sortlist') config.sortlist.push(...readable(words, sortEntry));
    else if (key === 'options') config.options.push(...words);
    else if (key === 'domain') config.domain = words[0] ?? config.domain;
    else if (key === 'search') config.search = words;
  }
  return config;
}
