import { basename, dirname } from 'node:path';
import { compareText } from '@brine/common/values/compare.ts';
import { matchesGlob } from '@brine/common/text/glob.ts';
import { Dict } from '@brine/common/values/value.ts';
import { fromRaw, toRaw } from '../../files/edit/text-file.ts';
import { makeFolders } from '../../files/folders.ts';
import { IniFile } from '../../ini-file.ts';
import { pathsIn } from '../stamp.ts';

export const REPOSITORY_FOLDER = '/etc/yum.repos.d';
export const REPOSITORY_FOLDERS = [
  REPOSITORY_FOLDER,
  '/etc/distro.repos.d',
  '/usr/share/dnf5/repos.d',
];

/** dnf 5 lays these files over the repositories' own, and its `config-manager` writes here. */
export const OVERRIDE_FOLDER = '/etc/dnf/repos.override.d';
export const OVERRIDE_FOLDERS = ['/usr/share/dnf5/repos.override.d', OVERRIDE_FOLDER];

export class RepoFile extends IniFile {
  constructor(path: string) {
    super(path, { separator: '=', no_spaces: true });
  }

  /** Adds comments under a section's heading. It must be the last edit before `save`. */
  addComments(id: string, comments: readonly string[]): void {
    const heading = this.lines.findIndex((raw) => fromRaw(raw).trim().startsWith(`[${id}]`));
    this.lines.splice(heading + 1, 0, ...comments.map((comment) => toRaw(`# ${comment}`)));
  }

  /** Files under /usr belong to the distribution. */
  get isEditable(): boolean {
    return this.path.startsWith('/etc/');
  }

  override save(): Promise<void> {
    makeFolders(dirname(this.path), { mode: 0o755 });
    return super.save();
  }

  hasComment(comment: string): boolean {
    const bare = (raw: string): string => fromRaw(raw).replace(/^\s*#\s*/, '#');
    return this.lines.some((raw) => bare(raw).trimEnd() === `#${comment}`);
  }
}

const pathsOf = (folders: readonly string[]): string[] =>
  folders.flatMap(pathsIn).filter((path) => path.endsWith('.repo'));

export const repoFiles = (): RepoFile[] =>
  pathsOf(REPOSITORY_FOLDERS).map((path) => new RepoFile(path));

/** In the order that dnf applies them. One in /etc hides the distribution's of the same name. */
export function overrideFiles(...more: string[]): RepoFile[] {
  const paths = [...pathsOf(OVERRIDE_FOLDERS), ...more];
  return [...new Map(paths.map((path) => [basename(path), path]))]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, path]) => new RepoFile(path));
}

/** The settings that overrides give a repository. Their sections are globs, and the last wins. */
export function overridesOf(id: string, files: readonly RepoFile[]): Dict {
  return new Dict(
    files.flatMap((file) =>
      file
        .sectionNames()
        .filter((glob) => matchesGlob(glob, id))
        .flatMap((glob) => [...(file.section(glob) ?? [])]),
    ),
  );
}
