import * as z from 'zod';
import { anyValue, fields } from '../values/schemas.ts';
import { record, type Service } from './service.ts';

const name = z.string().max(4096);

/** One operation on a KV engine. */
export const vaultCall = fields(
  z.discriminatedUnion('operation', [
    /** Gives `data` and `metadata`. The second is None in KV 1. */
    z.object({ operation: z.literal('read'), path: name, version: z.int().min(0).optional() }),
    z.object({ operation: z.literal('list'), path: name }),
    /** Gives what the key then holds. `replace` drops the other keys, and `keep` spares a value that is there. */
    z.object({
      operation: z.literal('set'),
      path: name,
      key: name,
      value: anyValue,
      mode: z.enum(['patch', 'replace', 'keep']),
    }),
  ]),
);
export type VaultCall = z.output<typeof vaultCall>;

/** Any other fault, such as a Vault that is down, is an error. */
export const vaultAnswer = record({ status: z.enum(['ok', 'missing', 'denied']), value: anyValue });
export type VaultAnswer = z.output<typeof vaultAnswer>;

export const vaultService = {
  /** The master does it under this minion's policies, so that no minion holds a token. */
  vault: { ask: vaultCall, answer: vaultAnswer },
} satisfies Service;
