import { rmSync } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../../api/context.ts';
import { fromRaw, toRaw } from '../../files/edit/text-file.ts';
import { makeFolders } from '../../files/folders.ts';
import { IniFile } from '../../ini-file.ts';
import type { Repositories, RepositoryOptions } from '../repositories.ts';
import { settingChanges, wantsEnabled } from '../settings.ts';
import { pathsIn } from '../stamp.ts';

export const REPOSITORY_FOLDER = '/etc/yum.repos.d';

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

class RepoFile extends IniFile {
  constructor(path: string) {
    super(path, '=', '=');
  }

  /** Puts the comments that it lacks under a section's heading. No other edit may follow. */
  addComments(id: string, comments: readonly string[]): void {
    const heading = this.lines.findIndex((raw) => fromRaw(raw).trim().startsWith(`[${id}]`));
    this.lines.splice(heading + 1, 0, ...comments.map((comment) => toRaw(`# ${comment}`)));
  }

  hasComment(comment: string): boolean {
    return this.lines.some(
      (raw) =>
        fromRaw(raw)
          .replace(/^\s*#\s*/, '#')
          .trimEnd() === `#${comment}`,
    );
  }
}

const repoFiles = (): RepoFile[] =>
  pathsIn(REPOSITORY_FOLDER)
    .filter((path) => path.endsWith('.repo'))
    .map((path) => new RepoFile(path));

const fileWith = (id: string): RepoFile | undefined =>
  repoFiles().find((file) => file.sectionNames().includes(id));

const oneSpaced = (text: string): string => text.trim().replace(/\s*\n\s*/g, ' ');

/** A setting as dnf reads it, or null for one to remove. A flag that is already so keeps its spelling. */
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

export const dnfRepositories = ({ log }: Context): Repositories => ({
  list: () =>
    new Dict(
      repoFiles().flatMap((file) =>
        file
          .sectionNames()
          .map((id): [string, Dict] => [id, new Dict(file.section(id)).set('file', file.path)]),
      ),
    ),

  get: (id) => fileWith(id)?.section(id) ?? new Dict(),

  async planEdit(id, options) {
    if (!/^\w[\w.:-]*$/.test(id) || id === 'main')
      throw new BrineError(
        "a repository's id has only letters, digits and '_.:-', and is not 'main'",
      );
    for (const key of APT_OPTIONS)
      if (options[key]) warnOnce(log, `${key} has no effect on a dnf repository`);
    const file = fileWith(id) ?? new RepoFile(`${REPOSITORY_FOLDER}/${id}.repo`);
    const old = file.section(id);
    const wanted = wantedSettings(id, options, old);
    const comments = (options.comments ?? [])
      .map((text) => text.replace(/^#\s*/, ''))
      .filter((text) => text && !file.hasComment(text));
    if (comments.length > 0) wanted.set('comments', comments);
    const changes = settingChanges(old ?? new Dict(), wanted);
    if (changes.size === 0) return undefined;
    wanted.delete('comments');
    return {
      changes: old && changes,
      async save() {
        for (const [key, value] of wanted) if (value === null) file.remove(id, str(key));
        file.update(new Dict([[id, new Dict([...wanted].filter(([, value]) => value !== null))]]));
        file.addComments(id, comments);
        makeFolders(REPOSITORY_FOLDER, { mode: 0o755 });
        await file.save();
      },
    };
  },

  planRemoval(id, { keyid }) {
    if (keyid) throw new BrineError('Repo key management is not implemented for this platform');
    const file = fileWith(id);
    if (!file) return undefined;
    return async () => {
      file.removeSection(id);
      if (file.sectionNames().length > 0) await file.save();
      else rmSync(file.path);
      return [];
    };
  },
});
