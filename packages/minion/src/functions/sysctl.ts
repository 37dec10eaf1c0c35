import { BrineError } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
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

export const moduleDoc: ModuleDoc = {
  summary: 'Read and set kernel parameters.',
  example: `
brine '*' sysctl.get net.ipv4.ip_forward
brine '*' sysctl.persist net.ipv4.ip_forward 1`,
  guide: 'system.md#kernel-parameters',
};

export const traits: FunctionTraits = { editsFiles: true };

export const default_config = defineFunction({
  summary: 'The file in which `sysctl.persist` keeps values.',
  args: {},
  effect: 'reads-host',
  run: defaultConfig,
});

export const show = defineFunction({
  summary: 'Every kernel parameter with its value, as `sysctl -a` lists them.',
  args: {
    config_file: optionalName.describe(
      "A file such as `/etc/sysctl.conf`, whose settings are given in place of the kernel's.",
    ),
  },
  effect: 'reads-host',
  async run({ config_file }, context) {
    if (config_file) return new Dict(new SettingsFile(config_file).settings());
    const { stdout } = await tryProgram(context, ['sysctl', '-a']);
    const lines = stdout.matchAll(/^(\S+) = ?(.*)/gm);
    return new Dict(Array.from(lines, ([, key = '', value = '']) => [key, value]));
  },
});

export const get = defineFunction({
  summary: 'The value of a kernel parameter, as text.',
  args: { name },
  differences: [
    "An unknown parameter gives empty text, and an error is logged. Salt returns the error's text as the value.",
  ],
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
  args: { name, value: oneLine.describe('The value to write to the kernel, on one line.') },
  effect: 'changes-host',
  run(args) {
    assignParameter(args.name, args.value);
    return new Dict([[args.name, args.value]]);
  },
});

export const persist = defineFunction({
  summary:
    'Set a kernel parameter, and save it for the next boot. Returns `Updated` or `Already set`, and fails if a reboot would undo the value.',
  args: {
    name,
    value: oneLine.describe(
      'The value, on one line. Put spaces between several fields, as in `1024 65000`.',
    ),
    config: absolutePath
      .optional()
      .describe(
        'The file to save it in. Unless given, it is the one that `sysctl.default_config` names.',
      ),
  },
  effect: 'changes-host',
  async run(args) {
    const setting = inspectSetting(args.name, args.value, args.config);
    const isSet = setting.live && setting.saved;
    if (!isSet) await setting.persist();
    if (setting.lost) throw new BrineError(setting.lost);
    return isSet ? 'Already set' : 'Updated';
  },
});
