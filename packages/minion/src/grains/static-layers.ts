import { join } from 'node:path';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { placeInConfig, type RawConfig } from '@brine/common/config/read.ts';
import { unlessMissing } from '@brine/common/errors/error.ts';
import { SourceError } from '@brine/common/errors/source-error.ts';
import { readText } from '@brine/common/files/read-text.ts';
import { Dict, typeName } from '@brine/common/values/value.ts';
import { loadYamlDocument } from '@brine/common/yaml/load.ts';
import type { Layer } from '../define/grains.ts';

export const grainsFile = (config: MinionConfig): string => join(config.config_dir, 'grains');

/** A broken file is an error: without its grains, a host would be given the wrong states. */
export function fileLayer(config: MinionConfig): Layer {
  const file = grainsFile(config);
  const document = loadYamlDocument(unlessMissing(() => readText(file)) ?? '', file);
  const data = document.value ?? new Dict();
  if (!(data instanceof Dict)) {
    throw new SourceError(`grains must be a mapping, not a ${typeName(data)}`, { file, line: 1 });
  }
  const raw = { data, files: [{ ...document, file, data }], warnings: [] };
  return { name: 'file', data, placeOf: (path) => placeInConfig(raw, path) };
}

export function configLayer(raw: RawConfig): Layer {
  const data = raw.data.get('grains');
  return {
    name: 'config',
    data: data instanceof Dict ? data : new Dict(),
    placeOf: (path) => placeInConfig(raw, ['grains', ...path]),
  };
}
