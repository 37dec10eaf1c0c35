import type { Arguments, Parameters } from '@brine/common/registry/bind-arguments.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { defineState, unchanged, type StateDefinition } from '../../define/define-state.ts';
import { noPaths } from '../../define/locks.ts';
import { optionalName } from '../../host/parameters.ts';
import { connect, dbParameters, type Psql } from '../../host/postgres/psql.ts';
import { attempt, planOrPend } from '../pending.ts';

export const namedArgs = { name: scalarText, ...dbParameters };
export const commonArgs = {
  ...namedArgs,
  maintenance_db: optionalName.describe(
    'The database to connect to while doing this. Unless given, it is the setting `postgres.maintenance_db`, or else `postgres`.',
  ),
};

export const changeOf = (name: string, outcome: Value): Dict => new Dict([[name, outcome]]);

interface Removal<P extends Parameters> {
  readonly summary: string;
  readonly args: P;
  exists(psql: Psql, args: Arguments<P>): Promise<boolean>;
  drop(psql: Psql, args: Arguments<P>): Promise<void>;
}

/** The `absent` state of one kind of object. Its comments name the `dbname`, if it takes one. */
export function defineRemoval<P extends typeof namedArgs>(
  kind: string,
  removal: Removal<P>,
): StateDefinition {
  return defineState({
    summary: removal.summary,
    args: removal.args,
    differences: ['The state fails if the server cannot be reached. In Salt it succeeds.'],
    locks: noPaths,
    plan(args, context) {
      const named: Arguments<typeof namedArgs> & { dbname?: string } = args;
      const { name, dbname } = named;
      const psql = connect(context, named);
      const where = (word: string): string => (dbname ? ` ${word} database ${dbname}` : '');
      const comments = {
        would: `${kind} ${name} is set to be removed${where('from')}`,
        did: `${kind} ${name} has been removed${where('from')}`,
        failure: `${kind} ${name} failed to be removed`,
      };
      return planOrPend(comments.would, async () =>
        (await removal.exists(psql, args))
          ? attempt(changeOf(name, 'Absent'), comments, () => removal.drop(psql, args))
          : unchanged(`${kind} ${name} is not present${where('in')}, so it cannot be removed`),
      );
    },
  });
}
