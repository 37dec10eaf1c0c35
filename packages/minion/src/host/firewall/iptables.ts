import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { which } from '@brine/common/process/which.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { str } from '@brine/common/values/repr.ts';
import { oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import type { Host } from '../host.ts';
import { runProgram, tryProgram } from '../program.ts';
import { readSetting } from '../setting.ts';
import type { Chain, Firewall, Place, Snapshot } from './firewall.ts';

export const iptablesName = scalarText.pipe(
  z.string().regex(/^[^-!\s]\S*$/, 'expected a name, without spaces or a leading dash'),
);
export const iptablesTable = iptablesName
  .default('filter')
  .describe('The table that holds the chain, such as `filter`, `nat` or `mangle`.');
export const iptablesFamily = z
  .enum(['ipv4', 'ipv6'])
  .default('ipv4')
  .describe('`ipv4` runs `iptables`, and `ipv6` runs `ip6tables`.');

type Words = readonly string[];

const SAVED_RULES = new Map([
  ['Debian', { ipv4: '/etc/iptables/rules.v4', ipv6: '/etc/iptables/rules.v6' }],
  ['RedHat', { ipv4: '/etc/sysconfig/iptables', ipv6: '/etc/sysconfig/ip6tables' }],
  ['Arch', { ipv4: '/etc/iptables/iptables.rules', ipv6: '/etc/iptables/ip6tables.rules' }],
]);

/** The errors of `iptables -C` that mean the rule is absent: it names a missing chain or set. */
const MISSING_CHAIN_OR_SET = /does(n't| not) exist|Couldn't load target/;

export class Iptables implements Firewall<Words> {
  readonly tool = 'iptables';
  readonly #program: string;

  constructor(
    private readonly host: Host,
    readonly family: 'ipv4' | 'ipv6',
  ) {
    this.#program = family === 'ipv6' ? 'ip6tables' : 'iptables';
  }

  /** The command line, for a state's comment. */
  describe(action: string, { table, chain }: Place, position: string, rule: string): string {
    const program = which(this.#program) ?? this.#program;
    return `${program} --wait -t ${table} ${action} ${chain} ${position} ${rule}`.trim();
  }

  #argv(table: string, words: Words): string[] {
    return [this.#program, '--wait', '-t', table, ...words];
  }

  async #run(table: string, ...words: Words): Promise<void> {
    await runProgram(this.host, this.#argv(table, words));
  }

  async #listing(table: string): Promise<string[]> {
    return (await runProgram(this.host, this.#argv(table, ['-S']))).split('\n');
  }

  async version(): Promise<string> {
    return (await runProgram(this.host, [this.#program, '--version'])).split(/\s/)[1] ?? '';
  }

  async chain({ table, chain }: Place): Promise<Chain | undefined> {
    const lines = (await this.#listing(table)).map((line) => line.split(' ', 3));
    const found = lines.find(([action, name]) => action !== '-A' && name === chain);
    return found && { policy: found[2] };
  }

  async countRules(table: string, chain?: string): Promise<number> {
    return (await this.rules({ table, chain })).length;
  }

  /** The rules of a chain or of a whole table, in order, as `iptables -S` prints them. */
  async rules({ table, chain }: { table: string; chain?: string }): Promise<string[]> {
    const start = chain ? `-A ${chain} ` : '-A ';
    return (await this.#listing(table)).filter((line) => `${line} `.startsWith(start));
  }

  async has({ table, chain }: Place, rule: Words): Promise<boolean> {
    const { code, stderr } = await tryProgram(this.host, this.#argv(table, ['-C', chain, ...rule]));
    if (code === 0) return true;
    if (code === 1 || (code === 2 && MISSING_CHAIN_OR_SET.test(stderr))) return false;
    throw new BrineError(stderr);
  }

  append({ table, chain }: Place, rule: Words): Promise<void> {
    return this.#run(table, '-A', chain, ...rule);
  }

  /** A negative position counts from the end: at -1 the rule goes before the last one. */
  async insert({ table, chain }: Place, rule: Words, position = 1): Promise<void> {
    const from = position < 0 ? (await this.countRules(table, chain)) + 1 : 0;
    await this.#run(table, '-I', chain, String(Math.max(from + position, 1)), ...rule);
  }

  async remove(place: Place, rule: Words): Promise<void> {
    do await this.#run(place.table, '-D', place.chain, ...rule);
    while (await this.has(place, rule));
  }

  removeAt({ table, chain }: Place, position: number): Promise<void> {
    return this.#run(table, '-D', chain, String(position));
  }

  addChain({ table, chain }: Place): Promise<void> {
    return this.#run(table, '-N', chain);
  }

  removeEmptyChain({ table, chain }: Place): Promise<void> {
    return this.#run(table, '-X', chain);
  }

  /** Flushes and deletes in one transaction, so a chain that is still in use keeps its rules. */
  async removeChain({ table, chain }: Place): Promise<void> {
    await runProgram(this.host, [`${this.#program}-restore`, '--wait', '--noflush'], {
      stdin: `*${table}\n-F ${chain}\n-X ${chain}\nCOMMIT\n`,
    });
  }

  setPolicy({ table, chain }: Place, policy: string): Promise<void> {
    return this.#run(table, '-P', chain, policy);
  }

  flush(table: string, chain?: string): Promise<void> {
    return this.#run(table, '-F', ...(chain ? [chain] : []));
  }

  async #usualPath(): Promise<string> {
    const system = str((await this.host.grains.current()).get('os_family') ?? null);
    const path = SAVED_RULES.get(system)?.[this.family];
    if (path) return path;
    throw new BrineError(`Brine does not know where ${system} saves its rules: name a file`);
  }

  async snapshot(path?: string): Promise<Snapshot> {
    const filters = await readSetting(this.host, 'iptables.save_filters', oneOrMany(scalarText));
    const unwanted = (filters ?? []).map((filter) => compilePattern(filter));
    const saved = await runProgram(this.host, [`${this.#program}-save`], { rstrip: false });
    const lines = saved.split('\n');
    const text = lines.filter((line) => !unwanted.some((filter) => filter.search(line))).join('\n');
    return { path: path ?? (await this.#usualPath()), text };
  }
}
