import { isAbsolute } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import { flag, mapping, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { StateContext } from '../../define/define-state.ts';
import { GLOBAL_ARGUMENTS } from '../../engine/keywords.ts';
import type { Ownership } from '../../host/files/owner.ts';
import { account, anyPath } from '../../host/files/parameters.ts';
import { optionalName, unlessBlank } from '../../host/parameters.ts';

export function requireAbsolute(name: string): void {
  if (!isAbsolute(name)) throw new BrineError(`Specified file ${name} is not an absolute path`);
}

/** `owner` is an old word for `user`. */
export const ownerParameters = { user: account, group: account, owner: account };

export function ownerOf({ user, group, owner }: Arguments<typeof ownerParameters>): Ownership {
  return { user: user ?? owner, group };
}

const variables = unlessBlank(
  z.union([mapping, z.tuple([]).transform(() => undefined)], 'expected a mapping'),
);

export const templateParameters = {
  template: optionalName,
  context: variables,
  defaults: variables,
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
  makedirs: flag.default(false),
  backup: optionalName,
  show_changes: flag.optional(),
  /** An old name for `show_changes`. */
  show_diff: flag.optional(),
  check_cmd: unlessBlank(oneOrMany(scalarText)),
  tmp_dir: unlessBlank(anyPath),
  tmp_ext: scalarText.optional(),
};
