import { unlessInvalid } from '@brine/common/errors/error.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { dumpYaml } from '@brine/common/yaml/dump.ts';
import { loadYaml } from '@brine/common/yaml/load.ts';
import type { Layer } from '../define/grains.ts';

const dump = (data: Value): string => dumpYaml(data, { flowStyle: false, sortKeys: true });

const isComment = (line = ''): boolean => /^\s*(#|$)/.test(line);

/** `text` with only the top-level grains that differ written anew. */
function edited(text: string, old: Layer, content: Dict): string {
  const lines = text.replace(/\n$/, '').split('\n');
  const entry = (key: Value): string[] => {
    const value = content.get(key);
    return value === undefined ? [] : [dump(new Dict([[key, value]])).replace(/\n$/, '')];
  };
  let next = lines.length;
  for (const [key, value] of [...old.data].reverse()) {
    const start = (old.placeOf?.([key])?.line ?? 1) - 1;
    // The comments above a grain are that grain's.
    while (next > start + 1 && isComment(lines[next - 1])) next -= 1;
    const isKept = content.has(key) && dump(value) === dump(content.get(key) ?? null);
    if (!isKept) lines.splice(start, next - start, ...entry(key));
    next = start;
  }
  const added = [...content.keys()].filter((key) => !old.data.has(key));
  return `${[...lines, ...added.flatMap(entry)].join('\n')}\n`;
}

/**
 * The text of a grains file that holds `content`. One that has comments keeps them, unless its
 * grains cannot be rewritten one by one, as with aliases or in the flow style.
 */
export function grainsText(text: string, old: Layer, content: Dict): string {
  const whole = dump(content);
  if (!text.includes('#')) return whole;
  const kept = edited(text, old, content);
  return unlessInvalid(() => dump(loadYaml(kept, 'grains') ?? new Dict())) === whole ? kept : whole;
}
