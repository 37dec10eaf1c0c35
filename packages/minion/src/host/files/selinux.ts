// A file's SELinux context.
import { realpathSync } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Host } from '../host.ts';
import { checked, runProgram, tryProgram } from '../program.ts';

export interface SecurityContext {
  readonly seuser: string;
  readonly serole: string;
  readonly setype: string;
  /** Empty under a policy that has no levels. */
  readonly serange: string;
}

export async function readSecurityContext(host: Host, path: string): Promise<SecurityContext> {
  const { code, stdout } = await tryProgram(host, ['stat', '-c', '%C', '--', path]);
  // A range such as s0:c1,c2 has colons of its own.
  const [seuser, serole, setype, ...range] = stdout.split(':');
  if (code !== 0 || !seuser || !serole || !setype) {
    throw new BrineError(`Failed to get selinux attributes: ${path} has no SELinux context`);
  }
  return { seuser, serole, setype, serange: range.join(':') };
}

/** The regular expression for just this path. A policy's rules may hold only ASCII, and no space. */
function patternFor(path: string): string {
  return Buffer.from(realpathSync(path))
    .toString('latin1')
    .replace(/[\\^$.|?*+()[\]{}]/g, '\\$&')
    .replace(/[^!-~]/g, (byte) => `\\x${Buffer.from(byte, 'latin1').toString('hex')}`);
}

/** Makes the context the policy's rule for the path, so that it outlasts `restorecon`. */
async function persist(host: Host, path: string, wanted: SecurityContext): Promise<void> {
  const range = wanted.serange ? ['--range', wanted.serange] : [];
  const rule = ['--type', wanted.setype, '--seuser', wanted.seuser, ...range, patternFor(path)];
  const add = ['semanage', 'fcontext', '--add', ...rule];
  const added = await tryProgram(host, add);
  if (added.code !== 0 && added.stderr.includes('already defined')) {
    await runProgram(host, ['semanage', 'fcontext', '--modify', ...rule]);
  } else checked(add, added);
}

export async function setSecurityContext(
  host: Host,
  path: string,
  wanted: SecurityContext,
): Promise<void> {
  // The rule comes first: once the file has the context, no later run would add it.
  await persist(host, path, wanted);
  const text = [wanted.seuser, wanted.serole, wanted.setype, wanted.serange].filter(Boolean);
  await runProgram(host, ['chcon', '--no-dereference', '--', text.join(':'), path]);
}
