import type * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { unescapeField } from '@brine/common/files/bind-mounts.ts';
import { fromRaw, toRaw } from '../files/edit/text-file.ts';
import { isFile } from '../files/status.ts';
import { StoredLineFile } from '../line-file.ts';
import { FSTAB_FIELDS, splitOptions, type matchOn } from './parameters.ts';

export interface Entry {
  readonly device: string;
  /** The mount point. */
  readonly name: string;
  readonly fstype: string;
  readonly opts: readonly string[];
  readonly dump: number;
  readonly pass_num: number;
}

/** What setting an entry does, in the words of `mount.set_fstab`. */
export type EntryStatus = 'new' | 'change' | 'present';

function parseEntry(raw: string): Entry | undefined {
  const words =
    fromRaw(raw)
      .replace(/(^|\s)#.*/s, '')
      .match(/[^ \t\r]+/g) ?? [];
  const [device = '', point = '', fstype, opts = 'defaults', dump = 0, pass = 0] =
    words.map(unescapeField);
  if (fstype === undefined) return undefined;
  const name = point.replace(/(?<=[^/])\/+$/, '');
  const numbers = { dump: Number(dump), pass_num: Number(pass) };
  return { device, name, fstype, opts: splitOptions(opts), ...numbers };
}

const escape = (field: string): string =>
  field.replace(/[ \t\n\r\\]/g, (mark) => `\\${mark.charCodeAt(0).toString(8).padStart(3, '0')}`);

function formatEntry({ device, name, fstype, opts, dump, pass_num }: Entry): string {
  const rest = [name, fstype, opts.join(',')].map(escape).join('\t');
  return toRaw(`${escape(device)}\t\t${rest}\t${dump} ${pass_num}`);
}

function agree(a: Entry, b: Entry, fields: readonly (keyof Entry)[]): boolean {
  const text = (entry: Entry, field: keyof Entry): string =>
    String(field === 'opts' ? entry.opts.toSorted() : entry[field]);
  return fields.every((field) => text(a, field) === text(b, field));
}

/** Edits are in memory until `save`, and rewrite only the lines that they change. */
export class Fstab extends StoredLineFile {
  entries(): Entry[] {
    return this.lines.map(parseEntry).filter((entry) => entry !== undefined);
  }

  /**
   * Replaces the closest entry that matches in the fields `on`, or adds one. `auto` matches by
   * mount point, and removes other devices' entries for it; for swap it matches by device.
   */
  set(entry: Entry, on: z.output<typeof matchOn>, keepOld = false): EntryStatus {
    const hasPoint = entry.name.startsWith('/') && entry.fstype !== 'swap';
    const keys = on.map((field) => (field === 'auto' ? (hasPoint ? 'name' : 'device') : field));
    const olds = this.lines.map(parseEntry);
    const find = (fields: readonly (keyof Entry)[]): number =>
      olds.findIndex((old) => old && agree(old, entry, fields));
    if (keepOld && find(keys) >= 0) return 'present';
    const nearest = [FSTAB_FIELDS, [...keys, 'name', 'device'], [...keys, 'name'], keys] as const;
    const [same = -1, ...near] = nearest.map(find);
    const at = [same, ...near].find((index) => index >= 0);
    if (same < 0) this.lines[at ?? this.lines.length] = formatEntry(entry);
    // Removable drives may share a mount point, as none of them is mounted at boot.
    const isRival = (old?: Entry): boolean =>
      old?.name === entry.name && old.device !== entry.device && !old.opts.includes('noauto');
    const sole = hasPoint && on.every((field) => field === 'auto');
    const count = this.lines.length;
    this.lines = this.lines.filter((_, index) => !sole || index === at || !isRival(olds[index]));
    if (at === undefined) return 'new';
    return same >= 0 && this.lines.length === count ? 'present' : 'change';
  }

  /** Whether there was such an entry. */
  remove(name: string, device?: string): boolean {
    const count = this.lines.length;
    this.lines = this.lines.filter((line) => {
      const entry = parseEntry(line);
      return entry?.name !== name || (device !== undefined && entry.device !== device);
    });
    return this.lines.length < count;
  }

  override async save(): Promise<void> {
    if (!isFile(this.path)) throw new BrineError(`Bad config file "${this.path}"`);
    await super.save();
  }
}
