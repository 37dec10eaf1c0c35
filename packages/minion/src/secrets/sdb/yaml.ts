import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { decrypted } from '@brine/common/render/gpg-renderer.ts';
import { merge, MERGE_STRATEGIES } from '@brine/common/values/merge.ts';
import { fields, flag, oneOrMany, parseAs, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, typeName } from '@brine/common/values/value.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';
import type { Driver } from './driver.ts';

const profileShape = fields(
  z.object({
    files: oneOrMany(scalarText),
    merge: fields(
      z.object({ strategy: z.enum(MERGE_STRATEGIES).optional(), merge_lists: flag.optional() }),
    ).optional(),
    gpg: flag.default(false),
  }),
);

function mappingIn(file: string): Dict {
  const data = loadYaml(readText(file), file) ?? new Dict();
  if (data instanceof Dict) return data;
  throw new BrineError(`${file} holds a ${typeName(data)}, not a mapping`);
}

export const driver: Driver = {
  async get({ config }, { profile, key }) {
    const { files, merge: how, gpg } = parseAs('the profile', profileShape, profile);
    const data = files
      .map(mappingIn)
      .reduce(
        (all, next) => merge(all, next, how?.strategy, { lists: how?.merge_lists }),
        new Dict(),
      );
    const value = traverse(data, key) ?? null;
    return gpg ? decrypted(value, config, files.join(', ')) : value;
  },
};
