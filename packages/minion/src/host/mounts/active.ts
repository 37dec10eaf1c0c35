import { readFileSync } from 'node:fs';
import { linkEnd } from '@brine/common/files/atomic-write.ts';
import { unescapeField } from '@brine/common/files/bind-mounts.ts';
import { isWithin } from '@brine/common/files/is-within.ts';

export interface Mount {
  readonly id: string;
  readonly parent: string;
  /** The device's `major:minor`. */
  readonly numbers: string;
  /** The folder of the file system that shows at `point`. */
  readonly root: string;
  readonly point: string;
  readonly fstype: string;
  readonly source: string;
  /** The options of this mount. */
  readonly flags: readonly string[];
  /** The options of its file system. */
  readonly superOptions: readonly string[];
}

function parseMount(line: string): Mount {
  const words = line.split(' ').map(unescapeField);
  const [id = '', parent = '', numbers = '', root = '', point = '', flags = ''] = words;
  const [fstype = '', source = '', options = ''] = words.slice(words.indexOf('-', 6) + 1);
  const lists = { flags: flags.split(','), superOptions: options.split(',') };
  return { id, parent, numbers, root, point, fstype, source, ...lists };
}

/** Oldest first. */
export function activeMounts(): Mount[] {
  return readFileSync('/proc/self/mountinfo', 'utf8').trimEnd().split('\n').map(parseMount);
}

/** The uppermost mount at a path. */
export function mountAt(path: string): Mount | undefined {
  const mounts = activeMounts();
  const at = (place: string): Mount | undefined => mounts.findLast(({ point }) => point === place);
  // Try the path as given first: resolving links would hang on a dead NFS server.
  return at(path) ?? at(linkEnd(path));
}

/** The mount in which a path lies. */
export function mountHolding(path: string): Mount | undefined {
  const real = linkEnd(path);
  return activeMounts()
    .filter(({ point }) => isWithin(point, real))
    .sort((a, b) => a.point.length - b.point.length)
    .at(-1);
}

export const optionsOf = ({ flags, superOptions }: Mount): string[] => [...flags, ...superOptions];
