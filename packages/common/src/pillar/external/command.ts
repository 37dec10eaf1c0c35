import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { split } from 'shlex';
import { loadJson } from '../../json/load.ts';
import { runChecked } from '../../process/run.ts';
import { scalarText } from '../../values/schemas.ts';
import type { Value } from '../../values/value.ts';
import { loadYaml } from '../../yaml/load.ts';
import { externalLayer, parseSettings, type ExternalPillar } from './external-pillar.ts';

function commandPillar(
  name: string,
  argvOf: (command: string) => string[],
  load: (text: string, label: string) => Value,
): ExternalPillar {
  return async (settings, compilation) => {
    const { id, signal } = compilation;
    const { command } = parseSettings({ command: scalarText }, settings);
    const argv = argvOf(command.replaceAll('%s', () => id));
    async function run(): Promise<Value> {
      const cwd = existsSync(homedir()) ? homedir() : '/';
      const output = await runChecked(argv, { cwd, pipes: 'apart', signal });
      return output.trim() === '' ? null : load(output, `<output of ${name}>`);
    }
    const loaded = await (compilation.observer?.repeated(argv, run) ?? run());
    return externalLayer(name, loaded, 'the command printed', compilation);
  };
}

export const cmdYaml = commandPillar('cmd_yaml', (command) => ['/bin/sh', '-c', command], loadYaml);

/** As in Salt, this one has no shell, so the `&` of an address needs no quotes. */
export const cmdJson = commandPillar('cmd_json', split, loadJson);
