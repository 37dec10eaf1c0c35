import { failureOf } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { change, defineState, failed, unchanged } from '../define/define-state.ts';
import {
  alter,
  choiceParameters,
  currentChoice,
  groupName,
  installChoice,
  installParameters,
  readGroup,
} from '../host/alternatives.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Which of several programs a common name such as `editor` leads to, as `update-alternatives` manages it.',
  example: `
vi-as-a-choice:
  alternatives.install:
    - name: editor
    - link: /usr/bin/editor
    - path: /usr/bin/vi
    - priority: 30

editor:
  alternatives.set:
    - path: /usr/bin/vi`,
  differences: [
    'Paths are compared whole. Salt takes `/opt/v1` for `/opt/v1.1`.',
    'A result has only the usual keys. Salt adds `link`, `path` and `priority` beside them.',
  ],
};

export const install = defineState({
  summary:
    'Keep `path` among the choices of an alternative, at `priority`. The choice keeps its secondary links, such as that to a manual page.',
  args: installParameters,
  differences: ['A choice that has another priority is corrected. Salt leaves it.'],
  async plan(args, context) {
    const { name, link, path, priority } = args;
    const registered = (await readGroup(context, name)).priorities.get(path);
    if (registered === priority) {
      return unchanged(`Alternative ${path} for ${name} is already registered`);
    }
    const would = `Alternative will be set for ${name} to ${path} with priority ${priority}`;
    const did = `Alternative for ${name} set to path ${path} with priority ${priority}`;
    return change(new Dict(), { would, did }, async () => {
      const fault = await failureOf(installChoice(args, context));
      if (fault)
        return { result: false, comment: `Alternative for ${name} not installed: ${fault}` };
      const comment =
        currentChoice(name) === path
          ? did
          : `Alternative ${path} for ${name} registered with priority ${priority} and not set to default`;
      return { changes: dict({ name, link, path, priority }), comment };
    });
  },
});

export const remove = defineState({
  summary: 'Keep `path` out of the choices of an alternative.',
  args: choiceParameters,
  differences: ['The state succeeds if the whole alternative is gone. Salt fails.'],
  async plan({ name, path }, context) {
    const subject = `Alternative for ${name}`;
    if (!(await readGroup(context, name)).priorities.has(path)) {
      const current = currentChoice(name);
      return unchanged(
        current ? `${subject} is set to it's default path ${current}` : `${subject} doesn't exist`,
      );
    }
    const comments = { would: `${subject} will be removed`, did: `${subject} removed` };
    return change(new Dict(), comments, async () => {
      await alter(context, 'remove', name, path);
      const current = currentChoice(name);
      const comment = current && `${comments.did}. Falling back to path ${current}`;
      return { changes: dict({ path: current }), comment };
    });
  },
});

export const set = defineState({
  summary: 'Keep an alternative pointed at one of its choices.',
  args: choiceParameters,
  async plan({ name, path }, context) {
    const subject = `Alternative for ${name}`;
    if (currentChoice(name) === path) return unchanged(`${subject} already set to ${path}`);
    if (!(await readGroup(context, name)).priorities.has(path)) {
      return failed(`Alternative ${path} for ${name} doesn't exist`);
    }
    const would = `${subject} will be set to path ${path}`;
    return change(new Dict(), { would, did: `${subject} set to path ${path}` }, async () => {
      await alter(context, 'set', name, path);
      return { changes: dict({ path }) };
    });
  },
});

export const auto = defineState({
  summary:
    'Keep an alternative in automatic mode, in which it leads to the choice with the highest priority.',
  args: { name: groupName },
  async plan({ name }, context) {
    if ((await readGroup(context, name)).automatic)
      return unchanged(`${name} already in auto mode`);
    return change(new Dict(), { would: `${name} will be put in auto mode`, did: '' }, async () => ({
      changes: dict({ result: await alter(context, 'auto', name) }),
    }));
  },
});
