import { rmSync } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Host } from '../../host.ts';
import type { Repositories, RepositoryOptions } from '../repositories.ts';
import { settingChanges, wantsEnabled } from '../settings.ts';
import {
  OVERRIDE_FOLDER,
  overrideFiles,
  overridesOf,
  RepoFile,
  repoFiles,
  REPOSITORY_FOLDER,
} from './repo-files.ts';

/** For a setting that can be changed in no other file. Its name sorts after dnf's own. */
const OWN_OVERRIDES = `${OVERRIDE_FOLDER}/zz-brine.repo`;

const APT_OPTIONS = [
  'file',
  'clean_file',
  'uri',
  'dist',
  'comps',
  'architectures',
  'signedby',
  'key_url',
  'key_text',
  'keyid',
  'ppa',
] as const;
const ADDRESSES = ['baseurl', 'mirrorlist', 'metalink'];

const fileWith = (id: string): RepoFile | undefined =>
  repoFiles().find((file) => file.sectionNames().includes(id));

const oneSpaced = (text: string): string => text.trim().replace(/\s*\n\s*/g, ' ');

/** A setting's text, or null to remove it. A boolean that is unchanged keeps its spelling. */
function settingText(value: Value, old: Value | undefined): Value {
  if (value === null || value === '') return null;
  if (typeof value === 'boolean')
    return old !== undefined && flag.safeParse(old).data === value ? old : String(Number(value));
  const text = oneSpaced(Array.isArray(value) ? value.map(str).join(' ') : str(value));
  return old !== undefined && oneSpaced(str(old)) === text ? old : text;
}

function wantedSettings(id: string, options: RepositoryOptions, old: Dict | undefined): Dict {
  const given = new Dict(options.settings);
  if (given.get('baseurl') && given.get('mirrorlist'))
    throw new BrineError("Only one of 'mirrorlist' and 'baseurl' can be specified");
  if (given.get('baseurl')) given.set('mirrorlist', null);
  else if (given.get('mirrorlist')) given.set('baseurl', null);
  given.set('name', options.humanname ?? given.get('name') ?? old?.get('name') ?? id);
  const enabled = wantsEnabled(options);
  // A repository is enabled unless it says otherwise.
  if (enabled === false || (enabled && (!old || old.has('enabled')))) given.set('enabled', enabled);
  const wanted = new Dict(
    Array.from(given, ([key, value]) => [key, settingText(value, old?.get(key))]),
  );
  if (!ADDRESSES.some((key) => (wanted.has(key) ? wanted : old)?.get(key))) {
    throw new BrineError('a repository needs a baseurl, a mirrorlist or a metalink');
  }
  return wanted;
}

/** A repository's settings as dnf sees them. */
function settingsOf(
  id: string,
  file: RepoFile | undefined,
  overrides = overrideFiles(),
): Dict | undefined {
  const own = file?.section(id);
  return own && new Dict([...own, ...overridesOf(id, overrides)]);
}

function setOption(file: RepoFile, id: string, key: string, value: Value): void {
  if (value === null) file.remove(id, key);
  else file.update(new Dict([[id, new Dict([[key, value]])]]));
}

/**
 * Sets an option in the repository's file, and in each override for its id that has the option. If
 * another value would still win, it goes in `OWN_OVERRIDES` too. Returns the changed files.
 */
function setInEffect(
  files: readonly [RepoFile, ...RepoFile[]],
  id: string,
  key: string,
  value: Value,
): RepoFile[] {
  const [base, ...overrides] = files;
  const holders = [base, ...overrides.filter((file) => file.get(id, key) !== undefined)];
  const edited = holders.filter(({ isEditable }) => isEditable);
  for (const file of edited) setOption(file, id, key, value);
  const isMet = (): boolean =>
    value === null
      ? files.every((file) => file.get(id, key) === undefined)
      : settingsOf(id, base, overrides)?.get(key) === value;
  if (isMet()) return edited;
  const own = overrides.filter(({ path }) => path === OWN_OVERRIDES);
  for (const file of own) setOption(file, id, key, value);
  if (isMet()) return [...edited, ...own];
  throw new BrineError(`${key} is decided by a file of dnf's that Brine cannot override`);
}

export const dnfRepositories = ({ log }: Host): Repositories => ({
  list() {
    const overrides = overrideFiles();
    return new Dict(
      repoFiles().flatMap((file) =>
        file
          .sectionNames()
          .map((id): [string, Dict] => [
            id,
            new Dict(settingsOf(id, file, overrides)).set('file', file.path),
          ]),
      ),
    );
  },

  get: (id) => settingsOf(id, fileWith(id)) ?? new Dict(),

  async planEdit(id, options) {
    if (!/^\w[\w.:-]*$/.test(id) || id === 'main')
      throw new BrineError(
        "a repository's id has only letters, digits and '_.:-', and is not 'main'",
      );
    for (const key of APT_OPTIONS)
      if (options[key]) warnOnce(log, `${key} has no effect on a dnf repository`);
    const file = fileWith(id) ?? new RepoFile(`${REPOSITORY_FOLDER}/${id}.repo`);
    const overrides = overrideFiles(OWN_OVERRIDES);
    const old = settingsOf(id, file, overrides);
    const wanted = wantedSettings(id, options, old);
    const edited = new Set<RepoFile>();
    for (const [key, value] of wanted) {
      // An override for a glob is a default, which None leaves in force.
      if (
        value === null &&
        [file, ...overrides].every((each) => each.get(id, str(key)) === undefined)
      )
        wanted.delete(key);
      if (!wanted.has(key) || old?.get(key) === value) continue;
      for (const each of setInEffect([file, ...overrides], id, str(key), value)) edited.add(each);
    }
    const comments = (options.comments ?? [])
      .map((text) => text.replace(/^#\s*/, ''))
      .filter((text) => text && file.isEditable && !file.hasComment(text));
    if (comments.length > 0) {
      wanted.set('comments', comments);
      file.addComments(id, comments);
      edited.add(file);
    }
    const changes = settingChanges(old ?? new Dict(), wanted);
    if (changes.size === 0) return undefined;
    return {
      changes: old && changes,
      async save() {
        for (const each of edited) await each.save();
      },
    };
  },

  planRemoval(id, { keyid }) {
    if (keyid) throw new BrineError('Repo key management is not implemented for this platform');
    const file = fileWith(id);
    if (!file) return undefined;
    if (!file.isEditable) {
      throw new BrineError(`it is the distribution's, in ${file.path}: give it 'enabled: False'`);
    }
    return async () => {
      file.removeSection(id);
      if (file.sectionNames().length > 0) await file.save();
      else rmSync(file.path);
      return [];
    };
  },
});
