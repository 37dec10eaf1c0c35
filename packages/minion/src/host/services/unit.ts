import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { entryAt, linkTarget } from '../files/status.ts';
import { flagsFor } from '../flags.ts';
import type { Host } from '../host.ts';
import { tryProgram } from '../program.ts';
import { daemonReload, isBooted, systemctl, systemctlArgv } from './systemctl.ts';
import { companionsOf, hasRuntimeLink, unitBehind, unitFile } from './unit-files.ts';

export const UNIT_TYPE =
  /\.(service|socket|device|mount|automount|swap|target|path|timer|slice|scope)$/;
export const INIT_SCRIPTS = '/etc/init.d';

export const unitName = scalarText
  .pipe(z.string().regex(/^[^\0-\x1f/]+$/, 'expected the name of a service'))
  .describe(
    'The systemd unit, such as `nginx` or `fstrim.timer`. A name without a type means a `.service`.',
  );

export const startOptions = {
  no_block: flag
    .optional()
    .describe(
      'Returns as soon as systemd has queued the action, without waiting to see whether it works.',
    ),
  unmask: flag.optional().describe('First removes a permanent mask from the unit.'),
  unmask_runtime: flag
    .optional()
    .describe('First removes a mask that lasts only until the next boot.'),
};
export type StartOptions = Partial<Arguments<typeof startOptions>>;

export type Action =
  'start' | 'stop' | 'restart' | 'reload' | 'force-reload' | 'enable' | 'disable';

/**
 * `fixed`: it counts as enabled, but has no links that could be removed. `partial`: it has links, but
 * not those that start it at the next boot.
 */
export type BootState = 'enabled' | 'disabled' | 'fixed' | 'partial';

export interface UnitStatus {
  readonly available: boolean;
  readonly running: boolean;
  /** A unit that is starting, or waiting to be restarted, is neither running nor dead. */
  readonly dead: boolean;
  /** Its files have changed since systemd read them. */
  readonly stale: boolean;
}

/** A unit of systemd's. A name without a type is a service's. */
export class Unit {
  readonly #id: string;
  #resolved: string | undefined;

  constructor(
    private readonly host: Host,
    readonly name: string,
  ) {
    this.#id = UNIT_TYPE.test(name) ? name : `${name}.service`;
  }

  async properties(...names: string[]): Promise<Map<string, string>> {
    const output = await systemctl(
      this.host,
      ['show', ...names.map((name) => `--property=${name}`)],
      this.#id,
    );
    return new Map(
      Array.from(output.matchAll(/^(\w+)=(.*)$/gm), ([, key = '', value = '']) => [key, value]),
    );
  }

  /** The unit behind an alias. It is cached, since disabling the unit can remove the alias. */
  get #real(): string {
    return (this.#resolved ??= unitBehind(this.#id));
  }

  #hasFile(): boolean {
    const script = `${INIT_SCRIPTS}/${this.#id.replace(/\.service$/, '')}`;
    return Boolean(unitFile(this.#id) ?? entryAt(script));
  }

  async status(): Promise<UnitStatus> {
    // systemd has nothing to show of a template, such as `getty@`.
    if (!isBooted() || /@\.\w+$/.test(this.#id))
      return { available: this.#hasFile(), running: false, dead: true, stale: false };
    const found = await this.properties('LoadState', 'ActiveState', 'NeedDaemonReload');
    const state = found.get('ActiveState') ?? 'inactive';
    const known = found.get('LoadState') !== 'not-found';
    const isNew = !known && this.#hasFile();
    const running = ['active', 'reloading', 'refreshing'].includes(state);
    return {
      available: known || isNew || running,
      running,
      dead: ['inactive', 'failed'].includes(state),
      stale: isNew || found.get('NeedDaemonReload') === 'yes',
    };
  }

  /** `within` lists the units whose `Also=` led here, to stop a cycle. */
  async bootState(within: readonly string[] = []): Promise<BootState> {
    const id = this.#real;
    const { code, stdout } = await tryProgram(this.host, systemctlArgv(['is-enabled'], id));
    if (code !== 0) return 'disabled';
    // A generator makes its links again at each boot.
    if (stdout === 'enabled-runtime') return hasRuntimeLink(id) ? 'partial' : 'fixed';
    if (['static', 'generated', 'transient'].includes(stdout)) return 'fixed';
    if (stdout !== 'indirect') return 'enabled';
    const companions = companionsOf(id);
    if (companions.length === 0) return 'partial';
    const states = new Set<BootState>();
    for (const name of companions.filter((other) => !within.includes(other))) {
      states.add(await new Unit(this.host, name).bootState([...within, id]));
    }
    states.delete('fixed');
    return states.size > 1 ? 'partial' : ([...states][0] ?? 'fixed');
  }

  async startsAtBoot(): Promise<boolean> {
    return ['enabled', 'fixed'].includes(await this.bootState());
  }

  isMasked(runtime: boolean): boolean {
    return linkTarget(`/${runtime ? 'run' : 'etc'}/systemd/system/${this.#id}`) === '/dev/null';
  }

  async setMasked(masked: boolean, runtime: boolean): Promise<void> {
    if (this.isMasked(runtime) === masked) return;
    const verb = masked ? 'mask' : 'unmask';
    await systemctl(this.host, [verb, ...flagsFor({ '--runtime': runtime })], this.#id);
    if (this.isMasked(runtime) !== masked)
      throw new BrineError(`Failed to ${verb} service ${this.name}`);
  }

  /** Has systemd read the unit's files again, if they have changed. */
  async reloadIfStale(): Promise<void> {
    if ((await this.status()).stale) await daemonReload(this.host);
  }

  async act(action: Action, options: StartOptions = {}): Promise<void> {
    const isBoot = action === 'enable' || action === 'disable';
    // Without a running systemd, systemctl ignores all but enable and disable, yet exits with 0.
    if (!isBooted() && !isBoot) {
      throw new BrineError(`Cannot ${action} ${this.name}, as systemd is not running`);
    }
    if (options.unmask) await this.setMasked(false, false);
    if (options.unmask_runtime) await this.setMasked(false, true);
    await this.reloadIfStale();
    await systemctl(
      this.host,
      [action, ...flagsFor({ '--no-block': options.no_block })],
      isBoot ? this.#real : this.#id,
    );
    if (action === 'disable' && hasRuntimeLink(this.#real)) {
      await systemctl(this.host, ['disable', '--runtime'], this.#real);
    }
  }
}
