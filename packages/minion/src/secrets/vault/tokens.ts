// The identities under which Vault is asked: the config's own, and a minion's.
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { keepSecrets } from '@brine/common/log/secrets.ts';
import { fields } from '@brine/common/values/schemas.ts';
import { dict } from '@brine/common/values/value.ts';
import { bodyOf, type ApiRequest, type Reply, type Send, type VaultClient } from './client.ts';

/** A minion's token is revoked after one use. This ends it if the master dies first. */
const MINION_TOKEN_TTL = '5m';

const issued = fields(
  z.object({ auth: fields(z.object({ client_token: z.string(), lease_duration: z.number() })) }),
);

interface Login {
  readonly token: string;
  /** On the clock of `performance.now()`. */
  readonly goodUntil: number;
}

/** This process's AppRole logins, by server and role. */
const logins = new Map<string, Login>();

class InvalidToken extends BrineError {}

/** Vault answers 403 both to a path that is not granted and to a token that has expired. Only the first is a reply. */
async function sendWith(client: VaultClient, token: string, request: ApiRequest): Promise<Reply> {
  keepSecrets([token]);
  const reply = await client.send(request, token);
  if (reply.status !== 403) return reply;
  const self = await client.send({ method: 'GET', path: 'auth/token/lookup-self' }, token);
  if (self.status === 200) return reply;
  throw new InvalidToken(
    'Vault does not accept the token: it is wrong or has expired, or it lacks the policy `default`',
  );
}

async function logIn(client: VaultClient): Promise<Login> {
  const { role_id, secret_id, approle_mount } = client.settings.auth;
  if (role_id === undefined) throw new BrineError('vault:auth:role_id has no value');
  if (secret_id) keepSecrets([secret_id]);
  const path = `auth/${approle_mount}/login`;
  const reply = await client.send({ method: 'POST', path, body: dict({ role_id, secret_id }) });
  const { auth } = bodyOf('accept the AppRole login', reply, issued);
  // Half, since the tokens that are made from this one end with it.
  const lifeMs = (auth.lease_duration || Infinity) * 500;
  return { token: auth.client_token, goodUntil: performance.now() + lifeMs };
}

/** Asks as the token or AppRole of the config. */
export function asConfigured(client: VaultClient): Send {
  const { url, namespace, auth } = client.settings;
  const key = JSON.stringify([url, namespace, auth]);
  return async (request) => {
    if (auth.method === 'token') {
      const token = auth.token?.trim();
      if (!token) throw new BrineError('vault:auth:token has no value');
      return sendWith(client, token, request);
    }
    const held = logins.get(key);
    if (held && performance.now() < held.goodUntil) {
      try {
        return await sendWith(client, held.token, request);
      } catch (error) {
        if (!(error instanceof InvalidToken)) throw error;
      }
    }
    const login = await logIn(client);
    logins.set(key, login);
    return sendWith(client, login.token, request);
  };
}

/** Does `work` under a token that has only these policies, and that never leaves this process. */
export async function asMinion<T>(
  client: VaultClient,
  id: string,
  policies: readonly string[],
  work: (send: Send) => Promise<T>,
): Promise<T> {
  // Vault gives a token that names no policies all those of its maker.
  if (policies.length === 0) return work(async () => ({ status: 403, body: null }));
  const reply = await asConfigured(client)({
    method: 'POST',
    path: `auth/token/create/${client.settings.tokenRole ?? ''}`,
    body: dict({
      policies: [...policies],
      ttl: MINION_TOKEN_TTL,
      explicit_max_ttl: MINION_TOKEN_TTL,
      meta: dict({ 'saltstack-minion': id }),
    }),
  });
  const what = `create a token for ${id} with the policies ${policies.join(', ')}`;
  const token = bodyOf(what, reply, issued).auth.client_token;
  try {
    return await work((request) => sendWith(client, token, request));
  } finally {
    await client.send({ method: 'POST', path: 'auth/token/revoke-self' }, token).catch(() => {});
  }
}
