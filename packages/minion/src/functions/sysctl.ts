import { BrineError } from '@brine/common/errors/error.ts';
import { Dict } from '@brine/common/values/value.ts';
import { defineFunction, Outcome, type FunctionTraits } from '../define/define-function.ts';
import { SettingsFile } from '../host/line-file.ts';
import { absolutePath, oneLine, optionalName } from '../host/parameters.ts';
import { tryProgram } from '../host/program.ts';
import {
  assignParameter,
  defaultConfig,
  inspectSetting,
  parameterName as name,
  readParameter,
} from '../host/sysctl.ts';

export const traits: FunctionTraits = { editsFiles: true };

export const default_config = defineFunction({
  summary: 'The file in which `sysctl.persist` keeps values.',
  args: {},
  effect: 'reads-host',
  run: defaultConfig,
});

export const show = defineFunction({
  summary: "All the kernel's parameters, or those that a file sets.",
  args: { config_file: optionalName },
  effect: 'reads-host',
  async run({ config_file }, context) {
    if (config_file) return new Dict(new SettingsFile(config_file).settings());
    const { stdout } = await tryProgram(context, ['sysctl', '-a']);
    const lines = stdout.matchAll(/^(\S+) = ?(.*)/gm);
    return new Dict(Array.from(lines, ([, key = '', value = '']) => [key, value]));
  },
});

export const get = defineFunction({
  summary: 'The value of a kernel parameter; empty if it has none.',
  args: { name },
  effect: 'reads-host',
  run(args, { log }) {
    const value = readParameter(args.name);
    if (value !== undefined) return value;
    log.error(`sysctl ${args.name} does not exist, or cannot be read`);
    return new Outcome('', 1);
  },
});

export const assign = defineFunction({
  summary: 'Set a kernel parameter until the next boot.',
  args: { name, value: oneLine },
  effect: 'changes-host',
  run(args) {
    assignParameter(args.name, args.value);
    return new Dict([[args.name, args.value]]);
  },
});

export const persist = defineFunction({
  summary: 'Set a kernel parameter, now and after a reboot.',
  args: { name, value: oneLine, config: absolutePath.optional() },
  effect: 'changes-host',
  async run(args) {
    const setting = inspectSetting(args.name, args.value, args.config);
    const isSet = setting.live && setting.saved;
    if (!isSet) await setting.persist();
    if (setting.lost) throw new BrineError(setting.lost);
    return isSet ? 'Already set' : 'Updated';
  },
});
