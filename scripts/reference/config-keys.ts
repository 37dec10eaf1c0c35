// Each config key's type and default, from its schema, with its description.
import type * as z from 'zod';
import { KEY_DESCRIPTIONS, type KeyDescription } from '@brine/common/config/descriptions.ts';
import type { Role } from '@brine/common/config/load.ts';
import { masterShape } from '@brine/common/config/master.ts';
import { minionShape } from '@brine/common/config/minion.ts';
import { toValue } from '@brine/common/values/convert.ts';
import { typeOf } from '@brine/common/values/schema-types.ts';
import { Dict, truthy, type Value } from '@brine/common/values/value.ts';

const SHAPES: Record<Role, Record<string, z.ZodType>> = {
  master: masterShape,
  minion: minionShape,
};

export interface DescribedKey {
  readonly key: string;
  readonly type: string;
  readonly standard: Value;
  readonly meaning: string;
  /** As YAML. Only a key whose default is empty has one. */
  readonly example: string | undefined;
}

const isEmpty = (value: Value): boolean =>
  value instanceof Dict ? [...value.values()].every(isEmpty) : !truthy(value);

function describeKey(
  role: Role,
  key: string,
  schema: z.ZodType,
  description: KeyDescription,
): DescribedKey {
  const [meaning, example] = typeof description === 'string' ? [description] : description;
  const standard = toValue(schema.parse(undefined) ?? null);
  const type = typeOf(schema);
  if (!type) throw new Error(`the config key ${key} needs its type named, by takes()`);
  const shown = isEmpty(standard) ? example?.replace('ROLE', role) : undefined;
  return { key, type, standard, meaning, example: shown };
}

/** All of a daemon's keys, by topic. Throws if one has no description. */
export function topicsOf(role: Role): (readonly [topic: string, keys: DescribedKey[]])[] {
  const left = new Map(Object.entries(SHAPES[role]));
  const topics = Object.entries(KEY_DESCRIPTIONS).map(([topic, descriptions]) => {
    const keys = Object.entries<KeyDescription>(descriptions).flatMap(([key, description]) => {
      const schema = left.get(key);
      left.delete(key);
      return schema ? describeKey(role, key, schema, description) : [];
    });
    return [topic, keys] as const;
  });
  if (left.size > 0) throw new Error(`config/descriptions.ts lacks ${[...left.keys()].join(', ')}`);
  return topics.filter(([, keys]) => keys.length > 0);
}
