// The usual values of a state's `locks`.
import { isAbsolute, resolve } from 'node:path';
import { expandHome } from '../host/files/status.ts';

/** The file or folder that is the state's `name`. */
export function namedPath({ name }: { readonly name?: unknown }): string[] {
  const path = typeof name === 'string' ? expandHome(name) : '';
  return isAbsolute(path) ? [resolve(path)] : [];
}

/** For a state that edits no file, or leaves that to a program with locks of its own. */
export const noPaths = (): string[] => [];

/** apt and dnf fail, rather than wait, while another of them is at work. */
export const packageDatabase = (): string[] => ['/var/lib/dpkg', '/var/lib/rpm'];
