// The commented config files of the packages: keys and defaults from the schemas, with their descriptions.
import * as z from 'zod';
import { KEY_DESCRIPTIONS, type KeyDescription } from '@brine/common/config/descriptions.ts';
import type { Role } from '@brine/common/config/load.ts';
import { masterShape } from '@brine/common/config/master.ts';
import { minionShape } from '@brine/common/config/minion.ts';
import { toValue } from '@brine/common/values/convert.ts';
import { dict, truthy, type Value } from '@brine/common/values/value.ts';
import { dumpYaml } from '@brine/common/yaml/dump.ts';
import { loadYamlDocument } from '@brine/common/yaml/load.ts';

const SHAPES: Record<Role, Record<string, z.ZodType>> = {
  master: masterShape,
  minion: minionShape,
};

const comment = (text: string): string => text.replace(/(.{1,78}|\S+)(?: |$)/g, '# $1\n').trimEnd();

/** The words that a key takes, if it takes only some. */
function choicesOf(schema: z.core.$ZodType): readonly unknown[] {
  if (schema instanceof z.ZodEnum) return schema.options;
  return 'innerType' in schema._zod.def ? choicesOf(schema._zod.def.innerType as z.ZodType) : [];
}

function entry(role: Role, key: string, schema: z.ZodType, description: KeyDescription): string {
  const [meaning, example] = typeof description === 'string' ? [description] : description;
  const standard: Value = toValue(schema.parse(undefined) ?? null);
  const isExample = example !== undefined && (key === 'pillar_trust' || !truthy(standard));
  const value = isExample ? loadYamlDocument(example.replace('ROLE', role), key).value : standard;
  const choices = choicesOf(schema);
  const text = [
    meaning,
    ...(choices.length > 0 ? [`One of ${choices.join(', ')}.`] : []),
    ...(isExample ? ['For example:'] : []),
  ];
  const yaml = dumpYaml(dict({ [key]: value }), { flowStyle: false, sortKeys: false, width: -1 });
  return `${comment(text.join(' '))}\n${yaml.trimEnd().replace(/^/gm, '#')}`;
}

export function sampleConfig(role: Role): string {
  const left = new Map(Object.entries(SHAPES[role]));
  const topics = Object.entries(KEY_DESCRIPTIONS).flatMap(([topic, descriptions]) => {
    const entries = Object.entries<KeyDescription>(descriptions).flatMap(([key, description]) => {
      const schema = left.get(key);
      left.delete(key);
      return schema ? entry(role, key, schema, description) : [];
    });
    return entries.length > 0 ? [`##### ${topic} #####`, ...entries] : [];
  });
  if (left.size > 0) throw new Error(`config/descriptions.ts lacks ${[...left.keys()].join(', ')}`);
  const head = `The config of brine-${role}. Each setting is shown with its default, unless it says "For example". Put your own in files named ${role}.d/*.conf, so that an upgrade can renew this one without asking. A key in those files replaces the same key here. Restart brine-${role} after a change.`;
  return `${[comment(head), ...topics].join('\n\n')}\n`;
}
