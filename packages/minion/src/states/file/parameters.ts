import { isAbsolute } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { fields, flag, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { StateContext } from '../../define/define-state.ts';
import { GLOBAL_ARGUMENTS } from '../../engine/keywords.ts';
import type { Ownership } from '../../host/files/owner.ts';
import { account, anyPath, showChanges } from '../../host/files/parameters.ts';
import { oneWord, optionalName, unlessBlank } from '../../host/parameters.ts';

export function requireAbsolute(name: string): void {
  if (!isAbsolute(name)) throw new BrineError(`Specified file ${name} is not an absolute path`);
}

export const ownerParameters = {
  user: account.describe(
    'The user who should own the file. Without it, an existing file keeps its owner.',
  ),
  group: account.describe(
    'The group that the file should have. Without it, an existing file keeps its group.',
  ),
  owner: account.describe('An old name for `user`.'),
};

export function ownerOf({ user, group, owner }: Arguments<typeof ownerParameters>): Ownership {
  return { user: user ?? owner, group };
}

const contextPart = unlessBlank(oneWord);

export const attributeParameters = {
  attrs: takes(
    'letters',
    z
      .string()
      .regex(/^[aAcCdDeijPsStTu]*$/, 'expected letters of aAcCdDeijPsStTu')
      .optional(),
  ).describe(
    "The attributes that `lsattr` should show, such as `i` for immutable. Any others are removed, so `''` removes all.",
  ),
  selinux: takes(
    'mapping',
    unlessBlank(
      fields(
        z.strictObject({
          seuser: contextPart,
          serole: contextPart,
          setype: contextPart,
          serange: contextPart,
        }),
      ),
    ),
  ).describe(
    'The parts of the SELinux context to set: any of `seuser`, `serole`, `setype` and `serange`. A change is also saved in the policy, with `semanage`.',
  ),
};

const variables = unlessBlank(
  z.union([mapping, z.tuple([]).transform(() => undefined)], 'expected a mapping'),
);

export const templateParameters = {
  template: optionalName.describe('Render the source as a template, with `jinja` or `py`.'),
  context: takes(
    'mapping',
    variables.describe('Variables for the template. They override those of `defaults`.'),
  ),
  defaults: takes(
    'mapping',
    variables.describe('Variables for the template, which `context` may override.'),
  ),
};

/** A template's variables: `context` over `defaults` over the rest. */
export function templateVariables(
  { context, defaults }: Pick<Arguments<typeof templateParameters>, 'context' | 'defaults'>,
  ...rest: Dict[]
): Dict {
  return new Dict([...rest, defaults, context].flatMap((layer) => [...(layer ?? [])]));
}

/** The state's arguments that nothing else takes. Salt hands them to the template. */
export function strayArguments({ declaration }: StateContext, parameters: Parameters): Dict {
  const isStray = (key: unknown): boolean =>
    typeof key === 'string' &&
    !Object.hasOwn(parameters, key) &&
    !GLOBAL_ARGUMENTS.has(key) &&
    !/^(__.*|state|fun)$/.test(key);
  return new Dict([...declaration].filter(([key]) => isStray(key)));
}

/** How a whole file is written. */
export const writeParameters = {
  makedirs: flag
    .default(false)
    .describe('Create the missing folders above the file, with the same owner.'),
  backup: optionalName.describe(
    "Keep a dated copy of the old file on the minion. Write `minion`; any other text does the same. Without it, the config's `backup_mode` applies.",
  ),
  show_changes: showChanges,
  show_diff: flag.optional().describe('An old name for `show_changes`.'),
  check_cmd: unlessBlank(oneOrMany(scalarText)).describe(
    'A shell command that tests the new content, such as `visudo -cf`. The path of a temporary copy is added as its last argument. If it fails, the file is left as it was.',
  ),
  tmp_dir: unlessBlank(anyPath).describe(
    "The folder for the copy that `check_cmd` tests. Without it, the system's temporary folder.",
  ),
  tmp_ext: scalarText
    .optional()
    .describe('An ending for the name of the copy that `check_cmd` tests, such as `.conf`.'),
};
