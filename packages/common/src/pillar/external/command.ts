import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { split } from 'shlex';
import { BrineError } from '../../errors/error.ts';
import { loadJson } from '../../json/load.ts';
import { runChecked } from '../../process/run.ts';
import { scalarText } from '../../values/schemas.ts';
import { Dict, truthy, typeName, type Value } from '../../values/value.ts';
import { loadYaml } from '../../yaml/load.ts';
import { Layer } from '../layer.ts';
import { parseSettings, type ExternalPillar } from './external-pillar.ts';

function commandPillar(
  name: string,
  argvOf: (command: string) => string[],
  load: (text: string, label: string) => Value,
): ExternalPillar {
  return async (settings, { id, signal, config, trace }) => {
    const { command } = parseSettings({ command: scalarText }, settings);
    const output = await runChecked(argvOf(command.replaceAll('%s', () => id)), {
      cwd: existsSync(homedir()) ? homedir() : '/',
      pipes: 'apart',
      signal,
    });
    const loaded = output.trim() === '' ? null : load(output, `<output of ${name}>`);
    const value = truthy(loaded) ? loaded : new Dict();
    if (!(value instanceof Dict)) {
      throw new BrineError(`the command printed a ${typeName(value)}, not a mapping`);
    }
    const strategy = config.pillar_source_merging_strategy;
    return Layer.of({ value }, { kind: 'ext_pillar', name, strategy }, trace);
  };
}

export const cmdYaml = commandPillar('cmd_yaml', (command) => ['/bin/sh', '-c', command], loadYaml);

/** As in Salt, this one has no shell, so the `&` of an address needs no quotes. */
export const cmdJson = commandPillar('cmd_json', split, loadJson);
