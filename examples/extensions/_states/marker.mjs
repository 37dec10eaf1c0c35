import { existsSync, writeFileSync } from 'node:fs';
import { change, defineState, unchanged, z } from 'brine';

export const present = defineState({
  summary: 'Make sure that a marker file exists.',
  args: { name: z.string(), note: z.string().default('') },
  plan({ name, note }) {
    if (existsSync(name)) return unchanged(`${name} is marked`);
    const comments = { would: `${name} would be marked`, did: `Marked ${name}` };
    return change({ marked: name }, comments, () => writeFileSync(name, note));
  },
});
