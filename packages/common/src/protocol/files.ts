import * as z from 'zod';
import { MAX_NAMES_PER_LOOK_UP } from './limits.ts';
import { bytes, nothing, record, type Service } from './service.ts';

const name = z.string().max(4096);
export const environment = z.string().max(255);

export const fileFacts = record({
  sha256: z.string().regex(/^[\da-f]{64}$/),
  size: z.int().min(0),
  mode: z.int().min(0).max(0o7777),
});
export type FileFacts = z.output<typeof fileFacts>;

export const fileService = {
  environments: { ask: nothing, answer: z.array(z.string()) },
  listFiles: {
    /** With `_`, only the folders of extensions. Every state run asks for those. */
    ask: record({ saltenv: environment, under: z.enum(['', '_']).default('') }),
    answer: record({
      files: z.array(z.string()),
      folders: z.array(z.string()),
      links: z.map(z.string(), z.string()),
    }),
  },
  /** For each name: its facts, null if there is no such file, or why it is refused. */
  findFiles: {
    ask: record({ saltenv: environment, names: z.array(name).max(MAX_NAMES_PER_LOOK_UP) }),
    answer: z.array(z.union([fileFacts, z.null(), z.string()])),
  },
  readFile: { ask: record({ saltenv: environment, name, offset: z.int().min(0) }), answer: bytes },
} satisfies Service;
