import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { defineFunction } from '../define/define-function.ts';
import {
  alter,
  choiceParameters,
  currentChoice,
  groupName,
  installChoice,
  installParameters,
  readGroup,
} from '../host/alternatives.ts';
import { readSystemFile } from '../host/system-file.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Read and change which of several programs a common name such as `editor` leads to.',
  example: `
brine '*' alternatives.show_current editor
brine '*' alternatives.set editor /usr/bin/vi`,
  differences: [
    "When a function such as `alternatives.set` fails, that is an error. Salt returns the error's text as the value.",
  ],
};

export const display = defineFunction({
  summary: 'What `update-alternatives --display` says of an alternative.',
  args: { name: groupName },
  effect: 'reads-host',
  run: async ({ name }, context) => (await readGroup(context, name)).text,
});

export const show_current = defineFunction({
  summary: 'The path that an alternative leads to, or False.',
  args: { name: groupName },
  effect: 'reads-host',
  run: ({ name }) => currentChoice(name) ?? false,
});

export const show_link = defineFunction({
  summary: "An alternative's own link, such as `/usr/bin/editor`, or False.",
  args: { name: groupName },
  effect: 'reads-host',
  run({ name }) {
    const record =
      readSystemFile(`/var/lib/dpkg/alternatives/${name}`) ??
      readSystemFile(`/var/lib/alternatives/${name}`);
    return record?.split('\n')[1] ?? false;
  },
});

export const check_exists = defineFunction({
  summary: 'Whether a path is one of the choices of an alternative.',
  args: choiceParameters,
  effect: 'reads-host',
  run: async ({ name, path }, context) => (await readGroup(context, name)).priorities.has(path),
});

export const check_installed = defineFunction({
  summary: 'Whether an alternative leads to a path.',
  args: choiceParameters,
  effect: 'reads-host',
  run: ({ name, path }) => currentChoice(name) === path,
});

export const install = defineFunction({
  summary: 'Add a choice to an alternative.',
  args: installParameters,
  effect: 'changes-host',
  run: installChoice,
});

export const remove = defineFunction({
  summary: 'Remove a choice from an alternative.',
  args: choiceParameters,
  effect: 'changes-host',
  run: ({ name, path }, context) => alter(context, 'remove', name, path),
});

export const set = defineFunction({
  summary: 'Point an alternative at one of its choices.',
  args: choiceParameters,
  effect: 'changes-host',
  run: ({ name, path }, context) => alter(context, 'set', name, path),
});

export const auto = defineFunction({
  summary:
    'Put an alternative in automatic mode, in which it leads to the choice with the highest priority.',
  args: { name: groupName },
  effect: 'changes-host',
  run: ({ name }, context) => alter(context, 'auto', name),
});
