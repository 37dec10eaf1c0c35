import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { commaList, unlessBlank } from '../parameters.ts';
import type { Psql } from './psql.ts';
import { hasSchema } from './schemas.ts';
import { identifier, literal } from './sql.ts';

const PRIVILEGES = {
  table: ['INSERT', 'SELECT', 'UPDATE', 'DELETE', 'TRUNCATE', 'REFERENCES', 'TRIGGER', 'MAINTAIN'],
  sequence: ['SELECT', 'UPDATE', 'USAGE'],
  function: ['EXECUTE'],
  schema: ['USAGE', 'CREATE'],
  database: ['CREATE', 'TEMPORARY', 'CONNECT'],
  tablespace: ['CREATE'],
  language: ['USAGE'],
};

/** Each object's catalogue, the start of its columns' names, and its letter for `acldefault`. */
const CATALOGUES = {
  table: ['pg_class', 'rel', 'r'],
  sequence: ['pg_class', 'rel', 's'],
  function: ['pg_proc', 'pro', 'f'],
  schema: ['pg_namespace', 'nsp', 'n'],
  database: ['pg_database', 'dat', 'd'],
  tablespace: ['pg_tablespace', 'spc', 't'],
  language: ['pg_language', 'lan', 'l'],
} as const;
type ObjectType = keyof typeof CATALOGUES;

const objectType = z.enum([...(Object.keys(CATALOGUES) as ObjectType[]), 'group']);

export const privilegeParameters = {
  name: scalarText.describe('The role whose privileges these are, or `public` for every role.'),
  object_name: scalarText.describe(
    'The object that they apply to. For tables and sequences, `ALL` is every one now in the schema `prepend`. A function may have its argument types, as in `add(int, int)`.',
  ),
  object_type: scalarText
    .pipe(z.string().toLowerCase())
    .pipe(objectType)
    .describe(
      '`table`, `sequence`, `function`, `schema`, `database`, `tablespace` or `language`; or `group`, for membership of the role `object_name`.',
    ),
  privileges: takes(
    'list, or text with commas',
    unlessBlank(commaList(scalarText)).describe(
      'The privileges, such as `SELECT,INSERT`, or `ALL`. They are needed for every `object_type` but `group`, which takes none.',
    ),
  ),
};
export const prepend = scalarText
  .default('public')
  .describe('The schema that holds the table, sequence or function.');

interface Request extends Arguments<typeof privilegeParameters> {
  readonly prepend: string;
  readonly grant_option?: boolean;
}

const holding = z.object({
  /** The object's name, quoted by the server. */
  target: z.string(),
  /** What `ALL` stands for on this server. */
  every: z.array(z.string()),
  held: z.array(z.string()),
  grantable: z.array(z.string()),
});
type Holding = z.output<typeof holding>;

function checkedPrivileges({ object_type: type, privileges = [] }: Request): string[] {
  if (type === 'group') {
    if (privileges.length === 0) return ['ALL'];
    throw new BrineError('The privileges option should not be set for object_type group');
  }
  const names = privileges.map((name) => name.toUpperCase().replace(/^TEMP$/, 'TEMPORARY'));
  if (names.length > 0 && names.every((name) => name === 'ALL' || PRIVILEGES[type].includes(name)))
    return names;
  throw new BrineError(`Invalid privilege(s): ${privileges.join()} provided for object ${type}`);
}

/** What one role may do with an object, or with all of a schema's tables or sequences. */
export class Privileges {
  readonly #names: readonly string[];
  readonly #isPublic: boolean;
  readonly #wholeSchema: boolean;

  constructor(
    private readonly psql: Psql,
    private readonly request: Request,
  ) {
    const { name, object_name, object_type } = request;
    this.#names = checkedPrivileges(request);
    this.#isPublic = /^(public|PUBLIC)$/.test(name);
    this.#wholeSchema =
      ['table', 'sequence'].includes(object_type) && object_name.toUpperCase() === 'ALL';
  }

  /** The SQL for an object's name, and the condition that picks it from its catalogue. */
  #selection(type: ObjectType): [target: string, condition: string] {
    const name = literal(this.request.object_name);
    const column = `${CATALOGUES[type][1]}name`;
    if (type === 'function') {
      const resolve = this.request.object_name.includes('(') ? 'to_regprocedure' : 'to_regproc';
      return ['o.oid::regprocedure', `o.oid = ${resolve}(${name})`];
    }
    if (type !== 'table' && type !== 'sequence')
      return [`quote_ident(${column})`, `${column} = ${name}`];
    const kinds = type === 'table' ? `'r', 'p', 'v', 'm', 'f'` : `'S'`;
    const schema = `(SELECT oid FROM pg_namespace WHERE nspname = ${literal(this.request.prepend)})`;
    const named = this.#wholeSchema ? '' : `AND relname = ${name}`;
    return ['o.oid::regclass', `relkind IN (${kinds}) AND relnamespace = ${schema} ${named}`];
  }

  #query(): string {
    const { name, object_name, object_type: type } = this.request;
    const role = this.#isPublic
      ? '0'
      : `(SELECT oid FROM pg_roles WHERE rolname = ${literal(name)})`;
    if (type === 'group') {
      const member = `SELECT 'MEMBER' FROM pg_auth_members WHERE roleid = o.oid AND member = ${role}`;
      return `SELECT quote_ident(rolname) AS target, array['MEMBER'] AS every, array(${member}) AS held,
                array(${member} AND admin_option) AS grantable
              FROM pg_roles o WHERE rolname = ${literal(object_name)}`;
    }
    const [catalogue, prefix, letter] = CATALOGUES[type];
    const [target, condition] = this.#selection(type);
    const owner = type === 'database' ? 'datdba' : `${prefix}owner`;
    const initial = `acldefault('${letter}', ${owner})`;
    const held = `SELECT privilege_type FROM aclexplode(coalesce(${prefix}acl, ${initial})) WHERE grantee = ${role}`;
    return `SELECT ${target}::text AS target, array(SELECT privilege_type FROM aclexplode(${initial})) AS every,
              array(${held}) AS held, array(${held} AND (is_grantable OR grantee = ${owner})) AS grantable
            FROM ${catalogue} o WHERE ${condition}`;
  }

  /** Function names are resolved, and printed, relative to the schema `prepend`. */
  #searchPath(): string {
    return `SET search_path = pg_catalog, ${identifier(this.request.prepend)}`;
  }

  #holdings(): Promise<Holding[]> {
    return this.psql.rows(holding, this.#query(), this.#searchPath());
  }

  #wanted({ every }: Holding): readonly string[] {
    return this.#names.includes('ALL') ? every : this.#names;
  }

  /** The objects on which some privilege is missing. Undefined if there is no such object. */
  async lacking(): Promise<string[] | undefined> {
    const holdings = await this.#holdings();
    if (holdings.length === 0) {
      return this.#wholeSchema && (await hasSchema(this.psql, this.request.prepend))
        ? []
        : undefined;
    }
    const kind = this.request.grant_option ? 'grantable' : 'held';
    return holdings
      .filter((item) => !this.#wanted(item).every((name) => item[kind].includes(name)))
      .map(({ target }) => target);
  }

  /** The objects on which any of the privileges is held. */
  async holding(): Promise<string[]> {
    return (await this.#holdings())
      .filter((item) => this.#wanted(item).some((name) => item.held.includes(name)))
      .map(({ target }) => target);
  }

  #alter(verb: 'GRANT' | 'REVOKE', targets: readonly string[]): Promise<string> {
    const { name, object_type: type, grant_option } = this.request;
    const names = this.#names.includes('ALL') ? 'ALL' : this.#names.join(', ');
    const what = type === 'group' ? '' : `${names} ON ${type === 'function' ? 'ROUTINE' : type}`;
    const who = `${verb === 'GRANT' ? 'TO' : 'FROM'} ${this.#isPublic ? 'PUBLIC' : identifier(name)}`;
    const option = grant_option ? `WITH ${type === 'group' ? 'ADMIN' : 'GRANT'} OPTION` : '';
    return this.psql.run(
      this.#searchPath(),
      `${verb} ${what} ${targets.join(', ')} ${who} ${option}`,
    );
  }

  /** PostgreSQL only warns when a grant or a revocation does nothing, so each is checked. */
  async grant(targets: readonly string[] | undefined): Promise<void> {
    const { object_type, object_name, prepend } = this.request;
    const missing = this.#wholeSchema ? `schema "${prepend}"` : `${object_type} "${object_name}"`;
    if (!targets) throw new BrineError(`${missing} does not exist`);
    await this.#alter('GRANT', targets);
    if ((await this.lacking())?.length !== 0)
      throw new BrineError('the connected role may not grant them');
  }

  async revoke(targets: readonly string[]): Promise<void> {
    await this.#alter('REVOKE', targets);
    if ((await this.holding()).length > 0)
      throw new BrineError('another role granted them, and only it can revoke them');
  }
}
