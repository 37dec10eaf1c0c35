import * as z from 'zod';
import { didYouMean } from '../errors/suggest.ts';
import { deepCopy } from '../values/copy.ts';
import { str } from '../values/repr.ts';
import { fields, flag, mapping, oneOrMany, scalarText } from '../values/schemas.ts';
import { Dict, dict, type Value } from '../values/value.ts';
import { positive, text } from './shared.ts';

/** What the key `vault` says, in whichever of Salt's two forms. */
export interface VaultSettings {
  readonly url: string | undefined;
  readonly namespace: string | undefined;
  /** Whether to check the server's certificate, or the path or text of the authority to check it by. */
  readonly verify: boolean | string;
  readonly timeoutSeconds: number;
  readonly auth: {
    readonly method: 'token' | 'approle';
    readonly token?: string;
    readonly role_id?: string;
    readonly secret_id?: string;
    readonly approle_mount: string;
  };
  /** The patterns of the policies that a minion gets. */
  readonly policies: readonly string[];
  /** The token role under which minions' tokens are made. */
  readonly tokenRole: string | undefined;
  readonly blocksMinions: boolean;
  readonly location: 'local' | 'master' | undefined;
}

const POLICIES_OF_3006 = ['saltstack/minion/{minion}', 'saltstack/minions'];
const POLICIES_SINCE_3007 = ['saltstack/minions', 'saltstack/{minion}'];

/** A key without a value counts as not set. */
function withoutNulls(value: Value): Value {
  if (!(value instanceof Dict)) return deepCopy(value);
  const set = [...value].filter(([, item]) => item !== null);
  return new Dict(set.map(([key, item]) => [key, withoutNulls(item)] as const));
}

/** Salt has more keys, for caches that Brine does not keep. A near miss could turn a protection off. */
function known<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const keys = Object.keys(shape);
  const spelt = mapping.superRefine((given, context) => {
    for (const key of Array.from(given.keys(), str)) {
      const hint = keys.includes(key) ? '' : didYouMean(key, keys);
      if (hint) context.addIssue({ code: 'custom', message: `unknown key '${key}'${hint}` });
    }
  });
  return spelt.transform((given): unknown => given).pipe(fields(z.object(shape)));
}

const section = <Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodOptional<z.ZodType<z.output<z.ZodObject<Shape>>>> => known(shape).optional();

/** One of `names`. Salt has others, which Brine lacks. */
const only = <Name extends string>(names: readonly Name[], advice: string): z.ZodType<Name> =>
  z.custom<Name>((given) => names.some((name) => name === given), {
    error: `Brine has only ${names.join(' and ')}${advice}`,
    params: { unsupported: true },
  });

/** Made on demand, as most configs have no Vault. */
function settingsSchema(): z.ZodType<VaultSettings> {
  const name = scalarText.optional();
  // `flag` reads these as False, which would turn the check off.
  const unset = text.regex(/^(none)?$/i).transform(() => true);
  const server = {
    url: text.regex(/^https?:\/\//, 'expected https://HOST:PORT').optional(),
    namespace: name,
    verify: z
      .union([unset, flag, text], 'expected True, False or the path of a certificate')
      .optional(),
  };
  const patterns = oneOrMany(scalarText).optional();
  const written = known({
    ...server,
    server: section(server),
    auth: section({
      method: only(['token', 'approle'], '').optional(),
      token: name,
      role_id: name,
      secret_id: name,
      approle_mount: name,
    }),
    policies: z
      .preprocess(
        (given: Value) => (Array.isArray(given) ? dict({ assign: given }) : given),
        known({ assign: patterns }),
      )
      .optional(),
    role_name: name,
    issue: section({
      type: only(['token'], ', so let the master create tokens, and remove this line').optional(),
      token: section({ role_name: name }),
      block_minion_requests: flag.optional(),
    }),
    client: section({ read_timeout: positive.optional() }),
    config_location: z.enum(['local', 'master']).optional(),
  });
  return written.transform((given): VaultSettings => {
    const { auth, policies, issue } = given;
    return {
      url: given.url ?? given.server?.url,
      namespace: given.namespace ?? given.server?.namespace,
      verify: given.verify ?? given.server?.verify ?? true,
      timeoutSeconds: given.client?.read_timeout ?? 30,
      auth: { method: 'token', approle_mount: 'approle', ...auth },
      policies: policies?.assign ?? (given.server ? POLICIES_SINCE_3007 : POLICIES_OF_3006),
      tokenRole: given.role_name ?? issue?.token?.role_name,
      blocksMinions: issue?.block_minion_requests ?? false,
      location: given.config_location,
    };
  });
}

let schema: z.ZodType<VaultSettings> | undefined;

export const parseVaultSettings = (given: Value): z.ZodSafeParseResult<VaultSettings> =>
  (schema ??= settingsSchema()).safeParse(withoutNulls(given));

/** The key is checked, and stays as it was written, since trees read it too. */
export const vaultKey = mapping
  .superRefine((given, context) => {
    for (const issue of parseVaultSettings(given).error?.issues ?? [])
      context.addIssue({ ...issue });
  })
  .optional();
