import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { VaultAnswer } from '@brine/common/protocol/vault.ts';
import { anyValue, fields, mapping } from '@brine/common/values/schemas.ts';
import type { Dict, Value } from '@brine/common/values/value.ts';

const secret = fields(z.object({ data: mapping, metadata: anyValue }));

/** What a `read` gave. The caller registers the part that it hands on, with `keepAsSecret`. */
export const secretOf = ({ value }: VaultAnswer): { data: Dict; metadata: Value } =>
  secret.parse(value);

export function refusalOf(path: string, { status }: VaultAnswer): BrineError {
  return new BrineError(
    status === 'missing'
      ? `Vault has nothing at ${path}`
      : `permission denied: no Vault policy grants this on ${path}`,
  );
}
