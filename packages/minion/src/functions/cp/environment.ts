import { scalarText } from '@brine/common/values/schemas.ts';
import type { Context } from '../../api/context.ts';

export const saltenv = scalarText.optional();

/** The context in which a `cp` function's `salt://` addresses are looked up. */
export const inEnvironment = (context: Context, args: { readonly saltenv?: string }): Context => ({
  ...context,
  saltenv: args.saltenv ?? context.saltenv,
});
