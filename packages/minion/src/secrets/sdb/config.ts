// Looks up the `sdb://` addresses of a config, as a program starts.
import { addressesIn, withAnswers, type FoundAddress } from '@brine/common/config/addresses.ts';
import { BadConfig } from '@brine/common/config/faults.ts';
import { placeInConfig, type RawConfig } from '@brine/common/config/read.ts';
import { BrineError, isExpected, messageOf } from '@brine/common/errors/error.ts';
import { formatPlace } from '@brine/common/errors/source-error.ts';
import { secretsIn } from '@brine/common/log/secrets.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { SdbHost } from './driver.ts';
import { withDriver } from './index.ts';

export interface ConfigLookup {
  /** The host as far as the settings that are known make it. `key` is the one being looked up. */
  hostOf(known: RawConfig, key: string): SdbHost;
  /** Brine's own keys, which are looked up first, in this order. Their defaults must not stand in for a value that is missing. */
  readonly ownKeys: readonly string[];
  /** Which keys the program uses. The others stay unset. */
  readonly uses?: ((key: string) => boolean) | undefined;
}

class Resolution {
  readonly data: Dict;
  readonly answers = new Dict();
  readonly warnings: string[];
  readonly #begun = new Set<Value>();

  constructor(
    private readonly raw: RawConfig,
    private readonly lookup: ConfigLookup,
  ) {
    this.data = new Dict(raw.data);
    this.warnings = [...raw.warnings];
  }

  /** The value of a top-level key. A flag of the command line has the last word. */
  async setting(key: Value): Promise<Value | undefined> {
    const written = this.raw.unresolved?.get(key);
    if (written === undefined || (this.data.get(key) ?? null) !== null) return this.data.get(key);
    if (this.#isIgnored(str(key))) return this.data.set(key, written).get(key);
    if (this.#begun.has(key)) throw new BrineError(`it needs the setting ${str(key)} itself`);
    this.#begun.add(key);
    for (const found of addressesIn(written, [key])) await this.#answer(str(key), found);
    const value = withAnswers(written, (address) => deepCopy(this.answers.get(address) ?? null));
    this.#begun.delete(key);
    this.data.set(key, value);
    return value;
  }

  /** A setting of Salt's that the user does without may need a driver that Brine lacks too. */
  #isIgnored(key: string): boolean {
    const ignored = [this.data.get('ignored_settings')].flat();
    return ignored.includes(key) && !this.lookup.ownKeys.includes(key);
  }

  async #answer(key: string, { address, path }: FoundAddress): Promise<void> {
    const place = placeInConfig(this.raw, path);
    const name = path.map(str).join(':');
    try {
      if (!this.answers.has(address)) this.answers.set(address, await this.#get(key, address));
      if (this.answers.get(address) !== null) return;
      const missing = `${address} has no value`;
      // Vault's login is checked when it is used, so that a shell without it can run other commands.
      if (this.lookup.ownKeys.includes(key) && key !== 'vault') throw new BrineError(missing);
      this.warnings.push(`${place ? `${formatPlace(place)}: ` : ''}${name}: ${missing}`);
    } catch (error) {
      if (!isExpected(error)) throw error;
      throw new BadConfig([{ message: `${name}: ${messageOf(error)}`, place }]);
    }
  }

  #get(key: string, address: string): Promise<Value> {
    return withDriver(
      address,
      (name) => this.setting(name),
      async (driver, entry) => {
        if (entry.profile.get('driver') === 'vault') await this.setting('vault');
        return driver.get(this.lookup.hostOf({ ...this.raw, data: this.data }, key), entry);
      },
    );
  }
}

/** `raw`, with the settings that held addresses. */
export async function resolveAddresses(raw: RawConfig, lookup: ConfigLookup): Promise<RawConfig> {
  const resolution = new Resolution(raw, lookup);
  for (const key of new Set([...lookup.ownKeys, ...(raw.unresolved?.keys() ?? [])]))
    if (lookup.uses?.(str(key)) ?? true) await resolution.setting(key);
  const { data, answers, warnings } = resolution;
  return { data, files: raw.files, warnings, answers, secrets: secretsIn([...answers.values()]) };
}
