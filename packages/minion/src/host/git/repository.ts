import { BrineError } from '@brine/common/errors/error.ts';
import type { Git } from './git.ts';

const rows = (text: string): string[] => text.split('\n').filter(Boolean);

export const commitOf = (git: Git, rev: string): Promise<string | undefined> =>
  git.ask('rev-parse', '--quiet', '--verify', `${rev}^{commit}`);

/** Undefined when HEAD is detached. */
export const currentBranch = async (git: Git): Promise<string | undefined> =>
  (await git.ask('symbolic-ref', '--quiet', 'HEAD'))?.replace('refs/heads/', '');

export const upstreamOf = async (git: Git, branch: string): Promise<string> =>
  git.run('for-each-ref', '--format=%(upstream:short)', `refs/heads/${branch}`);

export const remoteUrl = (git: Git, remote: string): Promise<string | undefined> =>
  git.ask('config', '--get', `remote.${remote}.url`);

/** Files that git does not track do not count. */
export const isDirty = async (git: Git): Promise<boolean> =>
  (await git.run('status', '--porcelain', '--untracked-files=no', '--ignore-submodules=all')) !==
  '';

export const isAncestor = async (git: Git, earlier: string, later: string): Promise<boolean> =>
  (await git.ask('merge-base', '--is-ancestor', earlier, later)) !== undefined;

export const refNames = async (git: Git, kind: 'heads' | 'tags' | 'remotes'): Promise<string[]> =>
  rows(await git.run('for-each-ref', '--format=%(refname:strip=2)', `refs/${kind}`));

export const submodulesLag = async (git: Git): Promise<boolean> =>
  /^[-+]/m.test(await git.run('submodule', 'status', '--recursive'));

export const updateSubmodules = (git: Git): Promise<string> =>
  git.connect('submodule', 'update', '--init', '--recursive');

/** The object id of each of a remote's refs. */
export async function remoteRefs(
  git: Git,
  url: string,
  flags: string[] = [],
): Promise<Map<string, string>> {
  const listing = rows(await git.outside().connect('ls-remote', ...flags, '--', url));
  return new Map(listing.map((row) => row.split('\t')).map(([id = '', ref = '']) => [ref, id]));
}

export async function setRemote(git: Git, remote: string, url: string): Promise<void> {
  const verb = (await remoteUrl(git, remote)) === undefined ? 'add' : 'set-url';
  await git.run('remote', verb, remote, url);
}

/** With a broken `.git`, git would go on to work in a repository further up. */
export async function checkTopLevel(git: Git): Promise<void> {
  if ((await git.run('rev-parse', '--show-cdup')) === '') return;
  throw new BrineError(`${git.folder} is not the top of a git repository`);
}
