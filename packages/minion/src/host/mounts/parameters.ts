import { resolve } from 'node:path';
import * as z from 'zod';
import { unescapeField } from '@brine/common/files/bind-mounts.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { oneOrMany, whole } from '@brine/common/values/schemas.ts';
import { absolutePath, oneLine } from '../parameters.ts';

/** Trees write a space as itself, as `\ ` or as `\040`. */
const plain = (text: string): string => unescapeField(text.replaceAll('\\ ', ' '));

export const deviceName = oneLine
  .transform(plain)
  .pipe(z.string().regex(/^[^#\s-][^\n\r\0]*$/, 'it cannot be empty, or start with - or #'))
  .describe(
    'What to mount: a path such as `/dev/sdb1`, `UUID=…`, `LABEL=…`, a share such as `server:/export`, or a word such as `tmpfs`.',
  );

export const mountPoint = absolutePath
  .transform((path) => resolve(plain(path)))
  .describe('The mount point, as an absolute path.');

/** A mount point, or a word such as `none` for swap. */
export const fstabPoint = deviceName
  .transform((text) => (text.startsWith('/') ? resolve(text) : text))
  .describe("The entry's mount point, or a word such as `none` for swap.");

export const fileSystem = oneLine
  .pipe(z.string().regex(/^\w[\w.,-]*$/, 'expected a file system'))
  .describe('The type of file system, such as `ext4`, `nfs` or `tmpfs`.');

/** Splits at commas, except within quotes, as in an SELinux context. */
export const splitOptions = (text: string): string[] => text.match(/(?:"[^"]*"|[^,])+/g) ?? [];

export const optionList = oneOrMany(oneLine).transform((texts) =>
  texts.flatMap(splitOptions).map((option) => plain(option).trim()),
);

export const mountOptions = takes(
  'list, or text with commas',
  optionList
    .default([])
    .transform((options) => (options.length > 0 ? options : ['defaults']))
    .describe('The mount options, such as `noatime,nodev`. Unless given, they are `defaults`.'),
);

const fstabNumber = whole.pipe(z.number().nonnegative()).default(0);
export const dumpNumber = fstabNumber.describe(
  'The fifth field of the fstab entry: 1 if `dump` is to back the file system up.',
);
export const passNumber = fstabNumber.describe(
  'The sixth field of the fstab entry: the order in which `fsck` checks file systems at boot. 0 is no check.',
);

export const fstabPath = absolutePath
  .default('/etc/fstab')
  .describe('The fstab file to use, which must exist to be changed.');

export const FSTAB_FIELDS = ['device', 'name', 'fstype', 'opts', 'dump', 'pass_num'] as const;

export const matchOn = oneOrMany(z.enum(['auto', ...FSTAB_FIELDS]))
  .refine((fields) => fields.length > 0, 'expected a field')
  .default(['auto'])
  .describe(
    'The fields by which an existing fstab entry counts as this one; `name` is the mount point. `auto` matches by mount point, and for swap by device.',
  );
