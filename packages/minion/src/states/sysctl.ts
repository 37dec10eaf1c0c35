import { failureOf } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { Dict } from '@brine/common/values/value.ts';
import { change, defineState, failed, unchanged } from '../define/define-state.ts';
import { absolutePath, oneLine } from '../host/parameters.ts';
import { inspectSetting, parameterName, type Setting } from '../host/sysctl.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Kernel parameters, in the running kernel and in the files that set them at boot.',
  example: `
net.ipv4.ip_forward:
  sysctl.present:
    - value: 1`,
  guide: 'system.md#kernel-parameters',
};

function forecast(name: string, value: string, { listed, live }: Setting): string {
  if (listed) return `Sysctl option ${name} would be changed to ${value}`;
  const pending = `Sysctl option ${name} set to be changed to ${value}`;
  return live
    ? `Sysctl value is currently set on the running system but not in a config file. ${pending} in config file.`
    : pending;
}

export const present = defineState({
  summary: 'Keep a kernel parameter at a value, now and after a reboot.',
  args: {
    name: parameterName,
    value: oneLine.describe(
      'The value, on one line. Put spaces between several fields, as in `1024 65000`.',
    ),
    config: absolutePath
      .optional()
      .describe(
        'The file to save it in. Unless given, that is `/etc/sysctl.d/99-salt.conf`, or without systemd `/etc/sysctl.conf`.',
      ),
  },
  differences: [
    'The state fails if a reboot would undo the value, and names the file that overrides it. Salt succeeds.',
    'If the kernel refuses the name or the value, the file is left alone. Salt fails too, but leaves the line in the file.',
    "A dry run shows a change if only the file's value differs. Salt says that the value is set.",
    'A line break in the value is refused. Salt adds lines to the file.',
  ],
  plan({ name, value, config }, { declaration }) {
    const setting = inspectSetting(name, value, config);
    const { lost } = setting;
    if (setting.live && setting.saved) {
      if (lost) return failed(lost);
      return unchanged(`Sysctl value ${name} = ${value} is already set`);
    }
    const did = `Updated sysctl value ${name} = ${value}`;
    const would = forecast(name, value, setting) + (lost ? `\n${lost}` : '');
    return change(new Dict(), { would, did }, async () => {
      const fault = await failureOf(setting.persist());
      if (fault) return { result: false, comment: `Failed to set ${name} to ${value}: ${fault}` };
      const written = declaration.get('value') ?? value;
      const changes = new Dict([[name, typeof written === 'string' ? value : written]]);
      return lost ? { changes, result: false, comment: `${did}, but ${lost}` } : { changes };
    });
  },
});
