import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { unchanged, type Plan } from '../../define/define-state.ts';
import { optionalName } from '../../host/parameters.ts';
import { dbParameters } from '../../host/postgres/psql.ts';
import { attempt, planOrPend } from '../pending.ts';

export const commonArgs = { name: scalarText, ...dbParameters, maintenance_db: optionalName };

export const changeOf = (name: string, outcome: Value): Dict => new Dict([[name, outcome]]);

interface Removal {
  exists(): Promise<boolean>;
  drop(): Promise<void>;
  /** The database that holds it, where comments name one. */
  readonly database?: string;
}

export function planRemoval(kind: string, name: string, removal: Removal): Promise<Plan> {
  const where = (word: string): string =>
    removal.database ? ` ${word} database ${removal.database}` : '';
  const comments = {
    would: `${kind} ${name} is set to be removed${where('from')}`,
    did: `${kind} ${name} has been removed${where('from')}`,
    failure: `${kind} ${name} failed to be removed`,
  };
  return planOrPend(comments.would, async () =>
    (await removal.exists())
      ? attempt(changeOf(name, 'Absent'), comments, () => removal.drop())
      : unchanged(`${kind} ${name} is not present${where('in')}, so it cannot be removed`),
  );
}
