import { createHash } from 'node:crypto';
import * as z from 'zod';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { decodeBase64 } from '@brine/common/text/base64.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { dict } from '@brine/common/values/value.ts';
import { change, defineState, failed, unchanged } from '../../define/define-state.ts';
import { hashFile } from '../../host/files/digest.ts';
import { anyPath, hashType } from '../../host/files/parameters.ts';
import { isFile } from '../../host/files/status.ts';
import { optionalName } from '../../host/parameters.ts';
import { requireAbsolute } from './parameters.ts';

export const decode = defineState({
  summary: 'Keep a file whose content is given in base64, inline or in pillar.',
  args: {
    name: anyPath.describe('The absolute path of the file.'),
    encoded_data: optionalName.describe(
      'The content, in base64. Give either this or `contents_pillar`.',
    ),
    contents_pillar: optionalName.describe(
      'The pillar key that holds the content in base64, such as `app:keystore`.',
    ),
    encoding_type: z
      .literal('base64')
      .optional()
      .describe('How the content is encoded. Brine reads only base64.'),
    checksum: hashType
      .default('md5')
      .describe(
        'The type of the sums by which the old and new content are compared, and shown in the changes.',
      ),
  },
  async plan({ name, encoded_data, contents_pillar, checksum }, context) {
    requireAbsolute(name);
    if (!encoded_data === !contents_pillar) {
      return failed("Specify exactly one of the 'encoded_data' and 'contents_pillar' arguments.");
    }
    const text = contents_pillar
      ? traverse(await context.pillar.current(), contents_pillar)
      : encoded_data;
    if (typeof text !== 'string') return failed('Pillar data not found.');
    const bytes = decodeBase64(text);
    const old = isFile(name) ? hashFile(name, checksum) : null;
    const changes = dict({ old, new: createHash(checksum).update(bytes).digest('hex') });
    if (old === changes.get('new')) return unchanged('File is in the correct state.');
    const comments = { would: 'File is set to be updated.', did: 'File was updated.' };
    return change(old === null ? dict() : changes, comments, async () => {
      await writeAtomic(name, bytes);
      return { changes };
    });
  },
});
