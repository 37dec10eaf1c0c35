import { failureOf } from '@brine/common/errors/error.ts';
import { Dict } from '@brine/common/values/value.ts';
import { change, defineState, failed, unchanged } from '../define/define-state.ts';
import { absolutePath, oneLine } from '../host/parameters.ts';
import { inspectSetting, parameterName, type Setting } from '../host/sysctl.ts';

function forecast(name: string, value: string, { listed, live }: Setting): string {
  if (listed) return `Sysctl option ${name} would be changed to ${value}`;
  const pending = `Sysctl option ${name} set to be changed to ${value}`;
  return live
    ? `Sysctl value is currently set on the running system but not in a config file. ${pending} in config file.`
    : pending;
}

export const present = defineState({
  summary: 'Keep a kernel parameter at a value, now and after a reboot.',
  args: { name: parameterName, value: oneLine, config: absolutePath.optional() },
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
