import { symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { dict } from '@brine/common/values/value.ts';
import { withPrivateFolder } from '../files/folders.ts';
import type { Fetch } from '../host.ts';
import { redacted } from '../network/web-address.ts';
import type { PackageOptions } from './options.ts';
import type { Offer, PackageSystem, Choice } from './system.ts';
import { namesOf, type Target } from './targets.ts';
import { transact, versionText, type Transaction } from './transaction.ts';
import { VersionRule } from './version.ts';

/** For each name, the candidate if that is newer than what is installed. */
export async function newerVersions(
  system: PackageSystem,
  names: readonly string[],
  evenIfInstalled = false,
): Promise<Map<string, string>> {
  const offers = await system.offers(names);
  const { installed } = await system.inventory();
  const newer = new Map<string, string>();
  for (const name of names) {
    const { candidate } = offers.get(system.normalize(name)) ?? {};
    const current = evenIfInstalled ? undefined : installed.get(system.normalize(name))?.at(-1);
    if (candidate && (!current || system.compare(candidate, current) > 0))
      newer.set(name, candidate);
  }
  return newer;
}

/** Fetches a package file, and reads its name and version. */
export async function fetchPackage(
  fetch: Fetch,
  system: PackageSystem,
  source: string,
): Promise<Required<Choice>> {
  if (!isAbsolute(source) && !source.includes('://')) {
    throw new BrineError(`The package file ${source} is neither an absolute path nor a URL`);
  }
  const file = await fetch(source);
  if (!file) throw new BrineError(`Unable to cache ${redacted(source)}: file not found`);
  return { ...(await system.inspect(file.path)), file: file.path };
}

/** The newest version that the target allows. An exact one that none offers is left to the tool. */
function chooseVersion(
  system: PackageSystem,
  { name, version }: Target,
  offer: Offer | undefined,
  options: PackageOptions,
): Choice {
  if (!version || version === 'latest') return { name };
  const rule = new VersionRule(version, system.compare, options.ignore_epoch);
  const chosen = offer?.versions.find((each) => rule.accepts(each)) ?? rule.exact;
  if (chosen) return { name, version: chosen };
  const available = offer?.versions.join(', ') ?? 'None';
  throw new BrineError(
    `No version matching '${name}${version}' could be found (available: ${available})`,
  );
}

/** The version that installing each target would bring, where the present lists offer one. */
export async function offeredVersions(
  system: PackageSystem,
  targets: readonly Target[],
  options: PackageOptions,
): Promise<Map<string, string>> {
  const listed = targets.filter(({ source }) => source === undefined);
  if (listed.length === 0) return new Map();
  const offers = await system.offers(namesOf(listed));
  return new Map(
    listed.flatMap(({ name, version }) => {
      const offer = offers.get(name);
      const rule = version && new VersionRule(version, system.compare, options.ignore_epoch);
      const found = rule ? offer?.versions.find((each) => rule.accepts(each)) : offer?.candidate;
      return found ? [[name, found]] : [];
    }),
  );
}

/** Lifts the holds on `choices` during `work`: always on apt, on dnf with `update_holds`. */
async function withHoldsLifted(
  system: PackageSystem,
  choices: readonly Choice[],
  options: PackageOptions,
  work: () => Promise<void>,
): Promise<void> {
  const holds = system.kind === 'apt' || options.update_holds ? await system.holds() : [];
  const held = namesOf(choices).filter((name) => holds.includes(name));
  if (held.length === 0) return work();
  await system.setHeld(held, false);
  try {
    await work();
  } finally {
    await system.setHeld(held, true);
  }
}

async function chooseAll(
  fetch: Fetch,
  system: PackageSystem,
  targets: readonly Target[],
  options: PackageOptions,
  folder: string,
): Promise<Choice[]> {
  const versioned = namesOf(targets.filter(({ version }) => version));
  const offers = versioned.length > 0 ? await system.offers(versioned) : undefined;
  const choices: Choice[] = [];
  for (const target of targets) {
    if (target.source === undefined) {
      choices.push(chooseVersion(system, target, offers?.get(target.name), options));
      continue;
    }
    const fetched = await fetchPackage(fetch, system, target.source);
    // apt and dnf recognise a package file by its extension.
    const file = join(folder, `${choices.length}.${system.kind === 'apt' ? 'deb' : 'rpm'}`);
    symlinkSync(fetched.file, file);
    choices.push({ ...fetched, file });
  }
  return choices;
}

export async function installPackages(
  fetch: Fetch,
  system: PackageSystem,
  targets: readonly Target[],
  options: PackageOptions,
): Promise<Transaction> {
  const { installed } = await system.inventory();
  const isRepeat = ({ name, version }: Choice): boolean =>
    installed.get(name)?.some((each) => !version || each === version) ?? false;
  let again: Choice[] = [];
  const done = await transact(system, 'installing', () =>
    withPrivateFolder(tmpdir(), async (folder) => {
      const choices = await chooseAll(fetch, system, targets, options, folder);
      if (options.reinstall) again = choices.filter(isRepeat);
      const fresh = choices.filter((choice) => !again.includes(choice));
      await withHoldsLifted(system, choices, options, async () => {
        if (fresh.length > 0) await system.install(fresh, 'install');
        if (again.length > 0) await system.install(again, 'reinstall');
      });
    }),
  );
  for (const { name } of done.problem ? [] : again) {
    const version = versionText(installed.get(name));
    if (!done.changes.has(name)) done.changes.set(name, dict({ old: version, new: version }));
  }
  return done;
}
