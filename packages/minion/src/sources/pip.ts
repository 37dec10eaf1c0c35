import { rmSync } from 'node:fs';
import { posix } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { parseSaltUrl } from '@brine/common/trees/salt-url.ts';
import type { Context } from '../define/context.ts';
import { findIdentity } from '../host/accounts/run-as.ts';
import { Pip, type PipPlace } from '../host/pip/pip.ts';
import { writePrivateFile } from '../host/private-file.ts';
import { proxyAddress } from './proxy.ts';

/** A line that names another file of requirements or constraints, by a relative path. */
const INCLUDE = /^(\s*(?:-[rc]|--requirement|--constraint)[ =]*)(?![/ =]|\w+:)(\S+)/;

/**
 * Lends `work` a path for each file. Those of the state tree, and the ones that they include, are
 * copied to where `user` alone can read them, since they may hold an index's password.
 */
async function withRequirementFiles<T>(
  context: Context,
  addresses: readonly string[],
  user: string | undefined,
  work: (paths: string[]) => Promise<T>,
): Promise<T> {
  const copies: string[] = [];

  async function copy(saltenv: string, name: string, within: readonly string[]): Promise<string> {
    if (within.includes(name))
      throw new BrineError(`pip requirements file 'salt://${name}' includes itself`);
    const file = await context.tree.find(saltenv, name);
    if (!file) throw new BrineError(`pip requirements file 'salt://${name}' not found`);
    const lines: string[] = [];
    for (const line of readText(file.path, file.label).split('\n')) {
      const [, option, other] = INCLUDE.exec(line) ?? [];
      const path = other && (await copy(saltenv, posix.join(name, '..', other), [...within, name]));
      lines.push(path ? `${option}${path}` : line);
    }
    const owner = (await findIdentity(user))?.user;
    const path = await writePrivateFile({ content: lines.join('\n'), mode: 0o400, owner });
    copies.push(path);
    return path;
  }

  try {
    const paths: string[] = [];
    for (const address of addresses) {
      const url = parseSaltUrl(address);
      paths.push(url ? await copy(url.saltenv ?? context.saltenv, url.name, []) : address);
    }
    return await work(paths);
  } finally {
    for (const path of copies) rmSync(path, { force: true });
  }
}

export const openPip = (context: Context, place: PipPlace): Pip =>
  new Pip(context, place, {
    proxy: () => proxyAddress(context.config),
    withRequirements: (addresses, work) =>
      withRequirementFiles(context, addresses, place.user, work),
  });
