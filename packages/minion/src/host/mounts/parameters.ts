import { resolve } from 'node:path';
import * as z from 'zod';
import { unescapeField } from '@brine/common/files/bind-mounts.ts';
import { oneOrMany, whole } from '@brine/common/values/schemas.ts';
import { absolutePath, oneLine } from '../parameters.ts';

/** Trees write a space as itself, as `\ ` or as `\040`. */
const plain = (text: string): string => unescapeField(text.replaceAll('\\ ', ' '));

export const deviceName = oneLine
  .transform(plain)
  .pipe(z.string().regex(/^[^#\s-][^\n\r\0]*$/, 'it cannot be empty, or start with - or #'));

export const mountPoint = absolutePath.transform((path) => resolve(plain(path)));

/** A mount point, or a word such as `none` for swap. */
export const fstabPoint = deviceName.transform((text) =>
  text.startsWith('/') ? resolve(text) : text,
);

export const fileSystem = oneLine.pipe(z.string().regex(/^\w[\w.,-]*$/, 'expected a file system'));

/** Splits at commas, except within quotes, as in an SELinux context. */
export const splitOptions = (text: string): string[] => text.match(/(?:"[^"]*"|[^,])+/g) ?? [];

export const optionList = oneOrMany(oneLine).transform((texts) =>
  texts.flatMap(splitOptions).map((option) => plain(option).trim()),
);

export const mountOptions = optionList
  .default([])
  .transform((options) => (options.length > 0 ? options : ['defaults']));

export const fstabNumber = whole.pipe(z.number().nonnegative()).default(0);

export const fstabPath = absolutePath.default('/etc/fstab');

export const FSTAB_FIELDS = ['device', 'name', 'fstype', 'opts', 'dump', 'pass_num'] as const;

export const matchOn = oneOrMany(z.enum(['auto', ...FSTAB_FIELDS]))
  .refine((fields) => fields.length > 0, 'expected a field')
  .default(['auto']);
