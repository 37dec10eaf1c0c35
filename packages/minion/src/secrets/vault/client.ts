// Vault's HTTP API.
import { text as readBody } from 'node:stream/consumers';
import * as z from 'zod';
import type { VaultSettings } from '@brine/common/config/vault.ts';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { dumpJson } from '@brine/common/json/dump.ts';
import { loadJson } from '@brine/common/json/load.ts';
import { fields } from '@brine/common/values/schemas.ts';
import type { Dict, Value } from '@brine/common/values/value.ts';
import { redacted } from '../../host/network/web-address.ts';
import { request, type RequestHost } from '../../sources/request.ts';

export interface Reply {
  readonly status: number;
  readonly body: Value;
}

export interface ApiRequest {
  readonly method: 'GET' | 'POST';
  /** What follows `/v1/`, as plain text. */
  readonly path: string;
  readonly query?: string;
  readonly body?: Dict;
}

/** Sends requests under one identity. */
export type Send = (request: ApiRequest) => Promise<Reply>;

const errorsBody = fields(z.object({ errors: z.array(z.string()) }));

export const errorsIn = ({ body }: Reply): string[] =>
  errorsBody.safeParse(body).data?.errors ?? [];

export function faultOf(what: string, reply: Reply): BrineError {
  const said = errorsIn(reply).join('; ').replace(/\s+/g, ' ').trim();
  return new BrineError(`Vault did not ${what}: HTTP ${reply.status}${said && `: ${said}`}`);
}

/** The body of a reply that reports success. */
export function bodyOf<T>(what: string, reply: Reply, schema: z.ZodType<T>): T {
  if (reply.status >= 300) throw faultOf(what, reply);
  const parsed = schema.safeParse(reply.body);
  if (parsed.success) return parsed.data;
  throw new BrineError(`Vault did not ${what}: its answer has an unknown form`);
}

/** The names in a path. One that a URL would resolve could lead out of the path that was meant. */
export function segmentsOf(path: string): string[] {
  const segments = path.split('/').filter((segment) => segment !== '');
  if (segments.length === 0 || segments.some((segment) => /^\.\.?$/.test(segment)))
    throw new BrineError(`'${path}' is not a path in Vault`);
  return segments;
}

/** A message about bad JSON would quote the text, which may hold secrets. */
function parsed(text: string): Value {
  try {
    return loadJson(text, "Vault's answer");
  } catch {
    return null;
  }
}

export class VaultClient {
  readonly #url: string;

  constructor(
    private readonly host: RequestHost,
    readonly settings: VaultSettings,
  ) {
    if (settings.url === undefined) throw new BrineError('the config has no vault:server:url');
    this.#url = settings.url.replace(/\/+$/, '');
  }

  async send({ method, path, query, body }: ApiRequest, token?: string): Promise<Reply> {
    const { config, opts, log, signal } = this.host;
    const { namespace, verify, timeoutSeconds } = this.settings;
    const limit = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
    // As in Salt, the proxy for downloads is not used.
    const direct: RequestHost = {
      config: { ...config, proxy_host: undefined },
      opts,
      log,
      signal: signal ? AbortSignal.any([signal, limit]) : limit,
    };
    const encoded = segmentsOf(path).map(encodeURIComponent).join('/');
    const authority = typeof verify === 'string' ? verify : undefined;
    try {
      const response = await request(
        direct,
        `${this.#url}/v1/${encoded}${query ? `?${query}` : ''}`,
        {
          method,
          body: body && dumpJson(body),
          headers: {
            'x-vault-request': 'true',
            ...(token && { 'x-vault-token': token }),
            ...(namespace && { 'x-vault-namespace': namespace }),
          },
          verifySsl: verify !== false,
          ...(authority?.includes('-----BEGIN') ? { caText: authority } : { caBundle: authority }),
        },
      );
      return { status: response.statusCode ?? 0, body: parsed(await readBody(response)) };
    } catch (error) {
      if (!limit.aborted) throw new BrineError(`Vault: ${messageOf(error)}`);
      throw new BrineError(`Vault at ${redacted(this.#url)} did not answer in ${timeoutSeconds} s`);
    }
  }
}
