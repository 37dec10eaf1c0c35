import { execFile } from 'node:child_process';
import { chmodSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { promisify } from 'node:util';

/** A fault that the person who builds the packages can mend. It is shown without a stack trace. */
export class PackagingError extends Error {}

/** What a program prints. */
export async function output([program, ...args], options) {
  try {
    return (await promisify(execFile)(program, args, { maxBuffer: 2 ** 26, ...options })).stdout;
  } catch (error) {
    if (error.code === 'ENOENT') throw new PackagingError(`there is no program ${program}`);
    throw new PackagingError(`${program} failed: ${error.stderr?.trim() || error.message}`);
  }
}

export function writeFile(path, content, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  chmodSync(path, mode);
}

/** `template` with each `@NAME@` replaced by that field. */
export const fillIn = (template, fields) =>
  template.replace(/@([A-Z_]+)@/g, (_, name) => fields[name]);
