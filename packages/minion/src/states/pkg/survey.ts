import type { StateContext } from '../../define/define-state.ts';
import { fetchPackage, newerVersions } from '../../host/packages/install.ts';
import type { PackageOptions } from '../../host/packages/options.ts';
import type { PackageSystem } from '../../host/packages/system.ts';
import { namesOf, type Target } from '../../host/packages/targets.ts';
import { VersionRule } from '../../host/packages/version.ts';
import { fetcher } from '../../sources/fetch.ts';
import { refreshForRun } from './refresh.ts';

interface SurveyOptions extends PackageOptions {
  readonly refresh?: boolean;
  readonly verify_ssl?: boolean;
  readonly allow_updates?: boolean;
}

/** Compares one state's packages with the host's. */
export class Survey {
  #refreshed: Promise<void> | undefined;

  constructor(
    private readonly context: StateContext,
    private readonly system: PackageSystem,
    private readonly options: SurveyOptions,
  ) {}

  /** Called before the repositories are relied on. A state refreshes at most once. */
  refresh(): Promise<void> {
    return (this.#refreshed ??= refreshForRun(this.system, this.context, this.options.refresh));
  }

  /** The targets, with the version that `latest` now means. */
  async pinLatest(targets: readonly Target[]): Promise<Target[]> {
    const names = namesOf(targets.filter(({ version }) => version === 'latest'));
    if (names.length === 0) return [...targets];
    await this.refresh();
    const newer = await newerVersions(this.system, names);
    const { installed } = await this.system.inventory();
    return targets.map((target) => {
      const { name } = target;
      return names.includes(name)
        ? { name, version: newer.get(name) ?? installed.get(name)?.at(-1) }
        : target;
    });
  }

  /** Whether the name is only virtual, and an installed package provides it. */
  async #isProvided(name: string): Promise<boolean> {
    if (!(await this.system.provides(name))) return false;
    await this.refresh();
    return !(await this.system.offers([name])).has(name);
  }

  async #isMet({ name, version, source }: Target): Promise<boolean> {
    const { context, system, options } = this;
    const rule = version
      ? new VersionRule(version, system.compare, options.ignore_epoch)
      : undefined;
    const found = (await system.inventory()).installed.get(name);
    if (!found) return !rule && !source && this.#isProvided(name);
    if (source) {
      const filed = (await fetchPackage(fetcher(context, options.verify_ssl), system, source))
        .version;
      const isNewer = (each: string): boolean => system.compare(each, filed) > 0;
      return found.some((each) => each === filed || (options.allow_updates && isNewer(each)));
    }
    return !rule || found.some((each) => rule.accepts(each, options.allow_updates));
  }

  /** The targets that the host lacks, or has at a version that will not do. */
  async unmet(targets: readonly Target[]): Promise<Target[]> {
    const found = [];
    for (const target of targets) if (!(await this.#isMet(target))) found.push(target);
    return found;
  }
}
