import { scalarText } from '@brine/common/values/schemas.ts';
import { functionsOf } from '../../define/functions-of.ts';
import { connectionParameters, Psql } from '../../host/postgres/psql.ts';

export const { reader, writer } = functionsOf(
  connectionParameters,
  (context, args) => new Psql(context, args),
);

const { runas: _, ...leading } = connectionParameters;

/** Salt puts these before a function's own arguments, and `runas` after them. */
export const server = leading;
export const named = (meaning: string): { name: typeof scalarText } & typeof server => ({
  name: scalarText.describe(meaning),
  ...server,
});

export const succeeds = (work: Promise<void>): Promise<true> => work.then(() => true);
