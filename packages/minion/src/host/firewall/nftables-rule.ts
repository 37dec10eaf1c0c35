import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import {
  noEffect,
  otherKeywords,
  unsupported,
  type Arguments,
} from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { commaList } from '../parameters.ts';
import { kernelFamily, nftText } from './nftables.ts';

const NEGATION = /^\s*!=?/;

/** What a field is compared with: one value or several, as a list or with commas, maybe after `!=`. */
const operand = oneOrMany(scalarText)
  .transform((parts) => {
    const text = parts.join(',');
    const items = text
      .replace(NEGATION, '')
      .replace(/^\s*\{(.*)\}\s*$/s, '$1')
      .split(',');
    return {
      separator: /,\s/.test(text) ? ', ' : ',',
      negated: NEGATION.test(text),
      items: items.map((item) => item.trim().replace(/^"(.*)"$/, '$1')),
    };
  })
  .refine(
    ({ items }) => items.every((item) => /^@?[\w.:/*-]+$/.test(item)),
    'expected a value, or several with commas between them',
  )
  .optional();
type Operand = z.output<typeof operand>;

const LOG = String.raw`log( prefix "[^"\n]*")?( level [a-z]+)?`;
const VERDICT = String.raw`accept|drop|reject|return|continue|queue|notrack|masquerade|redirect|[sd]nat( to)?|(jump|goto) [\w./-]+`;
const action = nftText(
  new RegExp(`^((counter|${LOG}) )*(counter|${LOG}|${VERDICT})$`),
  'a verdict, such as accept, drop or jump CHAIN',
).optional();
const address = nftText(/^[\w.:[\]/-]+$/, 'an address or a port').optional();

export const nftRuleParameters = {
  if: operand.describe('The interface that a packet comes in on, such as `eth0`.'),
  of: operand.describe('The interface that a packet goes out on.'),
  proto: nftText(/^[\w-]+$/, 'a protocol')
    .optional()
    .describe('The protocol, such as `tcp`, `udp` or `icmp`. A rule with a port needs it.'),
  match: takes(
    'list, or text with commas',
    commaList(z.enum(['state', 'conntrack', 'multiport', 'comment', 'tcp', 'udp']))
      .optional()
      .describe(
        'Ignored, since nft has no extensions to load. It may name only `state`, `conntrack`, `multiport`, `comment`, `tcp` and `udp`.',
      ),
  ),
  connstate: operand.describe('The connection states to match, such as `established,related`.'),
  'icmp-type': operand.describe('The ICMP types to match, such as `echo-request`.'),
  'icmpv6-type': operand.describe('The ICMPv6 types to match, such as `nd-neighbor-solicit`.'),
  pkttype: operand.describe('The kinds of packet to match, such as `broadcast` or `multicast`.'),
  counter: anyValue
    .optional()
    .describe(
      'Adds a counter to the rule, if it is given with any value but False. The counter comes before the tests of addresses, protocol and ports.',
    ),
  saddr: operand.describe('The source addresses or networks, or a named set such as `@trusted`.'),
  source: operand.describe('Another name for `saddr`.'),
  daddr: operand.describe('The destination addresses or networks, or a named set.'),
  destination: operand.describe('Another name for `daddr`.'),
  dport: operand.describe(
    'The destination ports, service names or ranges, such as `22` or `8000-8100`.',
  ),
  sport: operand.describe('The source ports, service names or ranges.'),
  dports: operand.describe('The same as `dport`. If both are given, a packet must match both.'),
  sports: operand.describe('The same as `sport`. If both are given, a packet must match both.'),
  jump: action.describe(
    'What to do with a packet that matches, such as `accept`, `drop`, `jump CHAIN` or `masquerade`. `counter` or `log` may come first, as in `log drop`.',
  ),
  target: action.describe('Another name for `jump`, which it overrides.'),
  j: action.describe('Another name for `jump`.'),
  'redirect-to': address.describe('The port on this host to redirect packets to, such as `:8080`.'),
  'to-port': address.describe('Another name for `redirect-to`.'),
  'to-ports': unsupported,
  'to-source': address.describe('The new source address, for a `jump` of `snat to`.'),
  'to-destination': address.describe(
    'The new destination, as `ADDRESS` or `ADDRESS:PORT`, for a `jump` of `dnat to`.',
  ),
  'reject-with': nftText(/^(tcp reset|icmp(v6|x)? (type )?[\w-]+)$/, 'a kind of reply')
    .optional()
    .describe(
      'Rejects packets with this reply, such as `tcp reset` or `icmp type host-unreachable`.',
    ),
  comment: noEffect,
  others: otherKeywords.describe(
    'Any other keyword is an error, since a rule that left it out would match more packets.',
  ),
};
type RuleArguments = Arguments<typeof nftRuleParameters>;

function compare(field: string, to: Operand, braces: 'always' | 'if-several'): string | undefined {
  if (!to) return undefined;
  const text = to.items.join(to.separator);
  const bare = to.items.length === 1 && (braces === 'if-several' || text.startsWith('@'));
  return `${field} ${to.negated ? '!= ' : ''}${bare ? text : `{ ${text} }`}`;
}

const each = (of: Operand, write: (item: string) => string): Operand =>
  of && { ...of, items: of.items.map(write) };

/** Quoted, since an interface's name may be a keyword of nft's or start with a digit. */
const quoted = (name: string): string => (name.startsWith('@') ? name : `"${name}"`);

function addressMatch(field: string, to: Operand, family: string): string | undefined {
  const six = family === 'ip6' || to?.items.some((item) => item.includes(':'));
  return compare(`${six ? 'ip6' : 'ip'} ${field}`, to, 'if-several');
}

function transport(args: RuleArguments, family: string): (string | undefined)[] {
  const { proto } = args;
  const ports = (['dport', 'sport', 'dports', 'sports'] as const).flatMap((key) => {
    const ranges = each(args[key], (item) => item.replace(':', '-'));
    return compare(`${proto} ${key.slice(0, 5)}`, ranges, 'always') ?? [];
  });
  if (ports.length > 0 && !proto) throw new BrineError('a rule with a port needs proto');
  if (ports.length > 0 || !proto || proto === 'all') return ports;
  if (args['icmp-type'] ?? args['icmpv6-type']) return [];
  return [`meta l4proto ${family === 'ip6' && proto === 'icmp' ? 'ipv6-icmp' : proto}`];
}

function statements(args: RuleArguments): (string | undefined)[] {
  const port = args['redirect-to'] ?? args['to-port'];
  const reply = args['reject-with'];
  const detailed = (port && `redirect to ${port}`) ?? (reply && `reject with ${reply}`);
  const verdict = args.target ?? args.jump ?? args.j;
  const translated = args['to-source'] ?? args['to-destination'];
  if (translated && !/[sd]nat( to)?$/.test(verdict ?? '')) {
    throw new BrineError('to-source and to-destination need a jump of snat or dnat');
  }
  const implied = detailed?.startsWith(`${verdict} `);
  return [implied ? undefined : verdict, translated, detailed];
}

/** A rule in nft's language, with its parts in Salt's order so that Salt's rules are recognised. */
export function buildNftRule(args: RuleArguments, familyName: string): string {
  const [unknown] = args.others.keys();
  // Ignoring an unknown part would make the rule match more packets than intended.
  if (unknown !== undefined)
    throw new BrineError(`'${str(unknown)}' is not a part of an nftables rule`);
  const family = kernelFamily(familyName);
  return [
    compare('meta iifname', each(args.if, quoted), 'if-several'),
    compare('meta oifname', each(args.of, quoted), 'if-several'),
    compare(
      'ct state',
      each(args.connstate, (state) => state.toLowerCase()),
      'always',
    ),
    compare('icmp type', args['icmp-type'], 'always'),
    compare('icmpv6 type', args['icmpv6-type'], 'always'),
    compare('meta pkttype', args.pkttype, 'always'),
    args.counter === undefined || args.counter === false ? undefined : 'counter',
    addressMatch('saddr', args.saddr ?? args.source, family),
    addressMatch('daddr', args.daddr ?? args.destination, family),
    ...transport(args, family),
    ...statements(args),
  ]
    .filter(Boolean)
    .join(' ');
}

/** A whole rule as an operator types it. */
export const nftRuleText = nftText(
  /^([^";#\n\r]|"[^"\n]*")+$/,
  'one rule, with no `;` or `#`',
).describe(
  "One rule in nft's language, such as `tcp dport 22 accept`, with no `;` or `#` outside quotes.",
);

export const nftPolicy = nftText(/^(accept|drop)$/i, 'accept or drop').describe(
  '`accept` or `drop`: what becomes of a packet that no rule decides.',
);
