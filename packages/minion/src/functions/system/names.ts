import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { defineFunction } from '../../define/define-function.ts';
import { readSystemFile } from '../../host/system-file.ts';

export { get_hostname as get_computer_name } from '../network/names.ts';

const MACHINE_INFO = '/etc/machine-info';
const DESCRIPTION = /^[ \t]*PRETTY_HOSTNAME=(.*)$/gm;
const CONTROLS: Readonly<Record<string, string>> = { n: '\n', t: '\t' };

export const get_computer_desc = defineFunction({
  summary: "The host's description, from `/etc/machine-info`, or False if it has none.",
  args: {},
  effect: 'reads-host',
  run() {
    const value = [...(readSystemFile(MACHINE_INFO) ?? '').matchAll(DESCRIPTION)].at(-1)?.[1];
    if (value === undefined) return false;
    return value
      .trim()
      .replace(/^(["'])(.*)\1$/, '$2')
      .replace(/\\(.)/g, (_, letter: string) => CONTROLS[letter] ?? letter);
  },
});

export const set_computer_desc = defineFunction({
  summary: "Set the host's description, which `hostnamectl` shows as its pretty name.",
  args: { desc: scalarText.describe('The description.') },
  effect: 'changes-host',
  editsFiles: true,
  async run({ desc }) {
    // Shell scripts read this file with `.`.
    const quoted = desc
      .replace(/["\\$`]/g, '\\$&')
      .replace(/\r\n?|\n/g, '\\n')
      .replaceAll('\t', '\\t');
    const others = (readSystemFile(MACHINE_INFO) ?? '').replace(DESCRIPTION, '').trim();
    await writeAtomic(MACHINE_INFO, `${others}\nPRETTY_HOSTNAME="${quoted}"\n`.trimStart());
    return true;
  },
});
