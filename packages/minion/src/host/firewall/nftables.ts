import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { requireProgram } from '@brine/common/process/which.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { isFolder } from '../files/status.ts';
import type { Host } from '../host.ts';
import { runProgram } from '../program.ts';
import type { Firewall, Place, Snapshot } from './firewall.ts';

/** nft joins its arguments and parses them again, so each must match a strict pattern. */
export const nftText = (shape: RegExp, expected: string): z.ZodType<string> =>
  scalarText.pipe(z.string().trim().regex(shape, `expected ${expected}`));

export const nftName = nftText(/^[a-z_.][\w./-]*$/i, 'a name');
export const nftTable = nftName.default('filter').describe('The table that holds the chain.');
export const nftFamily = z
  .enum(['ipv4', 'ip4', 'ip', 'ipv6', 'ip6', 'inet', 'arp', 'bridge', 'netdev'])
  .default('ipv4')
  .describe(
    "The table's address family. `ipv4` and `ip4` mean `ip`, `ipv6` means `ip6`, and `inet` covers both.",
  );

export const hookParameters = {
  table_type: nftName
    .optional()
    .describe(
      'The type of a base chain: `filter`, `nat` or `route`. Give `table_type`, `hook` and `priority` together, or none of them.',
    ),
  hook: nftName
    .optional()
    .describe('Where a base chain sees packets, such as `input`, `forward` or `postrouting`.'),
  priority: nftText(/^(-?\d+|[a-z]+( ?[-+] ?\d+)?)$/, 'a priority')
    .optional()
    .describe(
      "A base chain's place among those on its hook, lowest first: a number, or a name such as `filter` or `filter + 10`.",
    ),
};

export const kernelFamily = (family: string): string =>
  family.replace(/^ipv?4$/, 'ip').replace('ipv6', 'ip6');

const entry = z.object({
  name: z.string(),
  table: z.string().optional(),
  policy: z.string().optional(),
  type: z.string().optional(),
  hook: z.string().optional(),
  prio: z.number().optional(),
});
const listing = z.object({
  nftables: z.array(z.object({ table: entry.optional(), chain: entry.optional() })),
});

interface ListedRule {
  readonly text: string;
  readonly handle: number;
}

/** Counters are left out, and each rule's handle is added. */
const LIST_FLAGS = ['--stateless', '--handle'];

function rulesIn(listed: string): ListedRule[] {
  return Array.from(listed.matchAll(/^\t\t(.*) # handle (\d+)$/gm), ([, text = '', handle]) => ({
    text,
    handle: Number(handle),
  }));
}

const namesIn = (rule: string, pattern: RegExp): string[] =>
  Array.from(rule.replace(/"[^"]*"/g, '').matchAll(pattern), ([, name = '']) => name);

export class Nftables implements Firewall<string> {
  readonly tool = 'nftables';
  readonly #family: string;

  constructor(
    private readonly host: Host,
    readonly family: string,
  ) {
    this.#family = kernelFamily(family);
  }

  #nft(command: string, flags: readonly string[] = []): Promise<string> {
    return runProgram(this.host, ['nft', ...flags, '--', command], { rstrip: false });
  }

  /** The commands take effect together or not at all. */
  async #commit(...commands: string[]): Promise<void> {
    await this.#nft(commands.join('\n'));
  }

  #at(table: string, chain?: string): string {
    return chain ? `${this.#family} ${table} ${chain}` : `${this.#family} ${table}`;
  }

  async #list(kind: 'table' | 'chain'): Promise<z.output<typeof entry>[]> {
    const json = await this.#nft(`list ${kind}s ${this.#family}`, ['--json']);
    return listing.parse(JSON.parse(json)).nftables.flatMap((item) => item[kind] ?? []);
  }

  async #rules(table: string, chain?: string): Promise<ListedRule[]> {
    const command = `list ${chain ? 'chain' : 'table'} ${this.#at(table, chain)}`;
    return rulesIn(await this.#nft(command, LIST_FLAGS));
  }

  /**
   * A rule as nft would list it. nft rewrites rules in too many ways to predict, so the rule is
   * loaded into an empty network namespace, beside the chains and sets that it names.
   */
  async #asListed({ table, chain }: Place, rule: string): Promise<string | undefined> {
    const chains = [chain, ...namesIn(rule, /\b(?:jump|goto) +([\w./-]+)/g)];
    const sets = namesIn(rule, /@([\w./-]+)(?![\w,])/g).map((name) =>
      this.#nft(`list set ${this.#at(table, name)}`, ['--terse']),
    );
    const load = [
      `add table ${this.#at(table)}`,
      ...(await Promise.all(sets)),
      ...chains.map((name) => `add chain ${this.#at(table, name)}`),
      `add rule ${this.#at(table, chain)} ${rule}`,
    ].join('\n');
    const script = `"$0" -- "$1" && exec "$0" ${LIST_FLAGS.join(' ')} -- "$2"`;
    const words = [requireProgram('nft'), load, `list chain ${this.#at(table, chain)}`];
    const argv = ['unshare', '--net', '/bin/sh', '-c', script, ...words];
    return rulesIn(await runProgram(this.host, argv, { rstrip: false }))[0]?.text;
  }

  /** The handle of every copy of the rule. */
  async handles(place: Place, rule: string): Promise<number[]> {
    const rules = (await this.chain(place)) ? await this.#rules(place.table, place.chain) : [];
    if (rules.length === 0) return [];
    const wanted = await this.#asListed(place, rule);
    return rules.filter(({ text }) => text === wanted).map(({ handle }) => handle);
  }

  async version(): Promise<string> {
    return (await runProgram(this.host, ['nft', '--version'])).split(/\s/)[1] ?? '';
  }

  async tables(): Promise<string[]> {
    return (await this.#list('table')).map(({ name }) => name);
  }

  listTable(table: string): Promise<string> {
    return this.#nft(`list table ${this.#at(table)}`, ['--numeric']);
  }

  async chain({ table, chain }: Place): Promise<z.output<typeof entry> | undefined> {
    return (await this.#list('chain')).find((item) => item.table === table && item.name === chain);
  }

  async countRules(table: string, chain?: string): Promise<number> {
    return (await this.#rules(table, chain)).length;
  }

  async has(place: Place, rule: string): Promise<boolean> {
    return (await this.handles(place, rule)).length > 0;
  }

  append({ table, chain }: Place, rule: string): Promise<void> {
    return this.#commit(`add rule ${this.#at(table, chain)} ${rule}`);
  }

  /** A position is the handle of the rule that it goes before. */
  insert({ table, chain }: Place, rule: string, position?: number): Promise<void> {
    const before = position ? `position ${position} ` : '';
    return this.#commit(`insert rule ${this.#at(table, chain)} ${before}${rule}`);
  }

  async remove(place: Place, rule: string): Promise<void> {
    for (const handle of await this.handles(place, rule)) await this.removeAt(place, handle);
  }

  removeAt({ table, chain }: Place, handle: number): Promise<void> {
    return this.#commit(`delete rule ${this.#at(table, chain)} handle ${handle}`);
  }

  addTable(table: string): Promise<void> {
    return this.#commit(`create table ${this.#at(table)}`);
  }

  removeTable(table: string): Promise<void> {
    return this.#commit(`delete table ${this.#at(table)}`);
  }

  async addChain({ table, chain }: Place, base: Arguments<typeof hookParameters>): Promise<void> {
    const { table_type, hook, priority } = base;
    const given = [table_type, hook, priority].filter((part) => part !== undefined).length;
    if (given > 0 && given < 3) throw new BrineError('Table_type, hook, and priority required.');
    const body = given ? ` { type ${table_type} hook ${hook} priority ${priority}; }` : '';
    await this.#commit(`create chain ${this.#at(table, chain)}${body}`);
  }

  /** Throws if an existing chain has another type, hook or priority, which nft cannot change. */
  async checkHook(place: Place, base: Arguments<typeof hookParameters>): Promise<void> {
    const found = await this.chain(place);
    if (!found || base.hook === undefined) return;
    const { type, hook, prio } = found;
    // What a priority's name stands for depends on the family, so only a number is compared.
    const isNumber = /^-?\d+$/.test(base.priority ?? '');
    const fits = hook === base.hook && type === (base.table_type ?? type);
    if (fits && (!isNumber || prio === Number(base.priority))) return;
    const actual = hook ? `type ${type}, hook ${hook} and priority ${prio}` : 'no hook';
    throw new BrineError(`The chain ${place.chain} has ${actual}; to change that, remove it first`);
  }

  removeChain({ table, chain }: Place): Promise<void> {
    const at = this.#at(table, chain);
    return this.#commit(`flush chain ${at}`, `delete chain ${at}`);
  }

  async setPolicy(place: Place, policy: string): Promise<void> {
    const at = this.#at(place.table, place.chain);
    if (!(await this.chain(place))?.policy)
      throw new BrineError(`${at} is not a chain with a hook`);
    await this.#commit(`add chain ${at} { policy ${policy.toLowerCase()}; }`);
  }

  flush(table: string, chain?: string): Promise<void> {
    return this.#commit(`flush ${chain ? 'chain' : 'table'} ${this.#at(table, chain)}`);
  }

  /** The file holds every family, and flushes the rule set before it loads. */
  async snapshot(given?: string): Promise<Snapshot> {
    const path = given ?? '/etc/nftables';
    const isRedHat = (await this.host.grains.current()).get('os_family') === 'RedHat';
    const bootFile = isRedHat ? '/etc/sysconfig/nftables.conf' : '/etc/nftables.conf';
    return {
      path: isFolder(path) ? `${path}/salt-all-in-one.nft` : path,
      text: `#! nft -f\n\nflush ruleset\n\n${await this.#nft('list ruleset', ['--stateless'])}`,
      loadedBy: given === undefined ? bootFile : undefined,
    };
  }
}
