import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { BrineError, unlessMissing } from '@brine/common/errors/error.ts';
import { formatPlace } from '@brine/common/errors/source-error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { withLock } from '@brine/common/files/lock.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { equals } from '@brine/common/values/compare.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { repr } from '@brine/common/values/repr.ts';
import type { Dict, Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { layersOf, type Edit, type Layer } from '../define/grains.ts';
import { grainsText } from './file-text.ts';
import { combine, isBlacklisted } from './layers.ts';
import { fileLayer, grainsFile } from './static-layers.ts';

type Host = Pick<Context, 'config' | 'grains'>;

/** Writing the grains file would not have the effect that was asked for. */
export class HiddenWrite extends BrineError {}

function origin(layer: Layer, key: Value): string {
  const place = layer.placeOf?.([key]);
  return place ? formatPlace(place) : 'the core grains';
}

/** Throws unless the grains file decides `key`. An undefined value is the key's removal. */
function checkVisible(
  { config }: Host,
  layers: readonly Layer[],
  key: Value,
  value: Value | undefined,
): void {
  const grain = `The grain ${repr(key)}`;
  const top = layers.findLast(({ data }) => data.has(key));
  if (top?.name === 'config') {
    if (value !== undefined && equals(value, top.data.get(key) ?? null)) return;
    throw new HiddenWrite(
      `${grain} was not changed: the minion config sets it (${origin(top, key)}), which overrides the grains file`,
    );
  }
  if (isBlacklisted(key, config)) {
    if (value !== undefined)
      throw new HiddenWrite(`${grain} was not set: it is in grains_blacklist`);
  } else if (value === undefined && top && top.name !== 'file') {
    throw new HiddenWrite(
      `${grain} was not deleted: it comes from ${origin(top, key)}, not from the grains file`,
    );
  }
}

/** What an edit would write, and the file's new content. */
async function prepare(host: Host, edit: Edit, destructive: boolean): Promise<[Dict, Dict]> {
  const held = await layersOf(host.grains);
  // Another process may have written since the grains were collected.
  const file = fileLayer(host.config);
  const layers = held.map((layer) => (layer.name === 'file' ? file : layer));
  const written = deepCopy(edit(combine(layers, host.config)));
  const content = deepCopy(file.data);
  for (const [key, given] of written) {
    const value = given === null && destructive ? undefined : given;
    checkVisible(host, layers, key, value);
    if (value === undefined) content.delete(key);
    else content.set(key, value);
  }
  return [written, content];
}

/** Throws what `writeGrains` would, and changes nothing. */
export async function checkEdit(host: Host, edit: Edit, destructive = false): Promise<void> {
  if (!host.grains.edit) await prepare(host, edit, destructive);
}

/**
 * Applies an edit to the grains file, and gives the top-level grains that it wrote. With
 * `destructive`, those that are None are removed. The lock spans reading and writing.
 */
export async function writeGrains(host: Host, edit: Edit, destructive = false): Promise<Dict> {
  const { config, grains } = host;
  if (grains.edit) return grains.edit(edit, destructive);
  // Collecting can be slow, and other writers need not wait for it.
  await layersOf(grains);
  const changed = await withLock(join(config.data_dir, 'grains.lock'), async () => {
    const [written, content] = await prepare(host, edit, destructive);
    if (written.size === 0) return written;
    mkdirSync(config.config_dir, { recursive: true });
    const file = grainsFile(config);
    const text = grainsText(unlessMissing(() => readText(file)) ?? '', fileLayer(config), content);
    await writeAtomic(unlessMissing(() => realpathSync.native(file)) ?? file, text);
    return written;
  });
  if (changed.size > 0) await grains.refresh();
  return changed;
}
