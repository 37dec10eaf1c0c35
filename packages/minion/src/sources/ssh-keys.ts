import { BrineError } from '@brine/common/errors/error.ts';
import type { Context } from '../define/context.ts';
import { redacted } from '../host/network/web-address.ts';
import { KeyFile } from '../host/ssh/authorized-keys.ts';
import type { Key } from '../host/ssh/key.ts';
import { readSource } from './script.ts';

/** The public keys in the file at `source`. */
export async function fetchKeys(context: Context, source: string): Promise<Key[]> {
  const bytes = await readSource(context, source);
  if (!bytes) throw new BrineError(`Source file ${redacted(source)} is missing`);
  const keys = new KeyFile(bytes).keys();
  if (keys.length > 0) return keys;
  throw new BrineError(`No keys detected in ${redacted(source)}. Is file properly formatted?`);
}
