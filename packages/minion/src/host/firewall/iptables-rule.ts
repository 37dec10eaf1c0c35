import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { otherKeywords, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import type { Value } from '@brine/common/values/value.ts';
import { splitWords } from '../command.ts';
import { commaList } from '../parameters.ts';

const text = scalarText.optional();
const ports = commaList(scalarText).optional();

/** The options that Salt names in its own way. Any other keyword is iptables's option of that name. */
export const iptablesRuleParameters = {
  if: text.describe('The interface that a packet comes in on, as `-i`.'),
  of: text.describe('The interface that a packet goes out on, as `-o`.'),
  proto: text.describe(
    "The protocol, such as `tcp`, as `-p`. If `match` is `policy` alone, it is that match's `--proto`.",
  ),
  protocol: text.describe('Another name for `proto`. It is always `-p`.'),
  match: takes(
    'list, or text with commas',
    commaList(scalarText)
      .optional()
      .describe(
        'The match extensions to load with `-m`, such as `limit`. Give their options as arguments of their own.',
      ),
  ),
  name_: text.describe('The `--name` of a `recent`, `quota2` or `pknock` match.'),
  'match-set': oneOrMany(scalarText)
    .optional()
    .describe('An ipset and its direction, such as `blocklist src`. It loads the `set` match.'),
  connstate: text.describe(
    'The connection states to match, such as `RELATED,ESTABLISHED`. It loads the `state` match.',
  ),
  dport: text.describe(
    'The destination port, service name or range, such as `22`, `ssh` or `8000:8100`. It needs `proto`.',
  ),
  sport: text.describe('The source port, service name or range. It needs `proto`.'),
  dports: takes(
    'list, or text with commas',
    ports.describe('Several destination ports or ranges. It loads the `multiport` match.'),
  ),
  sports: takes(
    'list, or text with commas',
    ports.describe('Several source ports or ranges. It loads the `multiport` match.'),
  ),
  comment: text.describe(
    'A comment to store in the rule. It is part of the rule, so a changed comment makes another rule.',
  ),
  set: z
    .preprocess((value) => (value === null ? '' : value), text)
    .describe(
      'With no value, the `--set` flag of the `recent` match. Any value is passed as `--match-set`.',
    ),
  jump: text.describe(
    'What to do with a packet that matches: a target such as `ACCEPT`, `DROP` or `DNAT`, or a chain.',
  ),
  target: text.describe('Another name for `jump`, which it overrides.'),
  j: text.describe('Another name for `jump`.'),
  options: otherKeywords.describe(
    'Any other keyword is the iptables option of that name: `source: 10.0.0.0/8` gives `--source 10.0.0.0/8`. For a flag such as `syn`, give empty text.',
  ),
};
type RuleArguments = Arguments<typeof iptablesRuleParameters>;

/** A rule or a part of one: the program's arguments, and how a comment shows them. */
export interface IptablesRule {
  readonly words: readonly string[];
  readonly text: string;
}

/** The options of targets, by iptables-extensions(8). They are known only after `--jump`. */
const TARGET_OPTION = new RegExp(
  '^((add|and|del|hl|hmark|led|log|nflog|on|or|queue|rateest|restore|set|to|ttl|ulog|xor)-(?!(eq|lt|gt)$).+' +
    '|checksum-fill|clamp-mss-to-pmtu|clustermac|ctevents|ctmask|(dst|src)-pfx|ecn-tcp-remove|exist' +
    '|expevents|gateway|hash-init|hashmode|helper|label|local-node|mask|new|nfmask|nodst|notrack' +
    '|persistent|random(-fully)?|reject-with|restore|save-mark|selctx|strip-options|timeout|to' +
    '|total-nodes|tproxy-mark|type|zone|addr|delude|honeypot|prefix|reset|reuse|shift|static' +
    '|tarpit|tname|ttl|map-(set|mark|prio|queue)|zone-(orig|reply))$',
);
/** Options of the SYNPROXY target. With any other target, `mss` is tcpmss's. */
const SYNPROXY_OPTIONS = ['ecn', 'mss', 'sack-perm', 'timestamp', 'wscale'];
const TAKES_TWO_WORDS = /^(add|del|map)-set$/;
const NAMED_MATCHES = ['pknock', 'quota2', 'recent'];
const NEGATION = /^(!\s*|not\s+)/;

const readsAsOption = (word: string): boolean => word.startsWith('-') || word === '!';

function option(name: string, values: readonly string[], shown = values.join(' ')): IptablesRule {
  if (!/^[a-z\d][\w-]*$/i.test(name)) throw new BrineError(`'${name}' is not an iptables option`);
  const flag = `${name.length === 1 ? '-' : '--'}${name}`;
  const text = `${flag} ${shown}`.trimEnd();
  if (!values.some(readsAsOption)) return { words: [flag, ...values], text };
  // As `--name=value`, a value that starts with a dash cannot be read as an option.
  if (values.length === 1 && name.length > 1) return { words: [`${flag}=${values[0]}`], text };
  throw new BrineError(`the value of ${name} holds another option: give each its own argument`);
}

function joined(parts: readonly IptablesRule[]): IptablesRule {
  return {
    words: parts.flatMap(({ words }) => words),
    text: parts.map(({ text }) => text).join(' '),
  };
}

/** An option whose value may start with `!` or `not`, and may be several words. */
function condition(name: string, value: string | undefined): IptablesRule[] {
  if (value === undefined) return [];
  const plain = value.replace(NEGATION, '');
  const negation = plain === value ? [] : [{ words: ['!'], text: '!' }];
  return [...negation, option(name, splitWords(plain), plain)];
}

function targetOption(name: string, value: string): IptablesRule {
  if (TAKES_TWO_WORDS.test(name) || !/\s/.test(value))
    return option(name, splitWords(value), value);
  return option(name, [value], `"${value}"`);
}

function portList(name: string, list: readonly string[]): IptablesRule[] {
  const plain = list.map((port) => port.replace(NEGATION, '')).join(',');
  return condition(name, list.some((port) => NEGATION.test(port)) ? `!${plain}` : plain);
}

function optionText(value: Value): string {
  if (Array.isArray(value)) return value.map(str).join(',');
  return value === null ? '' : str(value);
}

function conditions(args: RuleArguments): IptablesRule[] {
  const { match = [], comment, name_ } = args;
  const loaded = new Set(match);
  function load(name: string): IptablesRule[] {
    if (loaded.has(name)) return [];
    loaded.add(name);
    return [option('m', [name])];
  }
  const named = match.find((name) => NAMED_MATCHES.includes(name));
  if (name_ !== undefined && !named) {
    throw new BrineError(`name_ needs one of the matches ${NAMED_MATCHES.join(', ')}`);
  }
  // The policy match has a `--proto` of its own.
  const ipsec = match.join() === 'policy';
  return [
    condition('i', args.if),
    condition('o', args.of),
    condition('p', (ipsec ? undefined : args.proto) ?? args.protocol),
    match.flatMap((name) => [
      option('m', [name]),
      ...(name === named && name_ !== undefined ? [option('name', [name_])] : []),
    ]),
    condition('proto', ipsec ? args.proto : undefined),
    args['match-set']?.flatMap((set) => [option('m', ['set']), ...condition('match-set', set)]),
    args.connstate === undefined ? [] : [...load('state'), ...condition('state', args.connstate)],
    condition('dport', args.dport),
    condition('sport', args.sport),
    args.dports && [...load('multiport'), ...portList('dports', args.dports)],
    args.sports && [...load('multiport'), ...portList('sports', args.sports)],
    comment === undefined ? [] : [...load('comment'), option('comment', [comment], `"${comment}"`)],
    condition(args.set ? 'match-set' : 'set', args.set),
  ].flatMap((parts) => parts ?? []);
}

export function buildIptablesRule(args: RuleArguments): IptablesRule {
  const options = Array.from(
    args.options,
    ([key, value]) => [str(key), optionText(value)] as const,
  );
  const target = args.target ?? args.jump ?? args.j;
  const isForTarget = (name: string): boolean =>
    TARGET_OPTION.test(name) || (target === 'SYNPROXY' && SYNPROXY_OPTIONS.includes(name));
  const forTarget = options.filter(([name]) => isForTarget(name));
  return joined([
    ...conditions(args),
    ...options.flatMap(([name, value]) => (isForTarget(name) ? [] : condition(name, value))),
    ...(target === undefined ? [] : [option('jump', [target])]),
    ...forTarget
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, value]) => targetOption(name, value)),
  ]);
}
