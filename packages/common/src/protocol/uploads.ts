import * as z from 'zod';
import { FILE_CHUNK_BYTES } from './limits.ts';
import { bytes, record, type Service } from './service.ts';

export const uploadService = {
  /** One piece of a file for `cp.push`. The file appears on the master with its `last` piece. */
  pushFile: {
    ask: record({
      /** The same for all pieces of one upload. */
      token: z.uuid(),
      /** Relative to the minion's own folder. */
      path: z.string().max(4096),
      /** The size when it was opened, so that too large a file is refused before it is sent. */
      size: z.int().min(0),
      offset: z.int().min(0),
      data: bytes.refine(({ length }) => length <= FILE_CHUNK_BYTES, 'the piece is too large'),
      last: z.boolean(),
    }),
    /** The offset to go on from, or null once the file is whole. A master that has restarted says 0. */
    answer: z.int().min(0).nullable(),
  },
} satisfies Service;
