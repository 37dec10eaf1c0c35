import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { VERSION } from '@brine/common/version.ts';
import type { Context } from '../api/context.ts';
import { isFile } from '../host/files/status.ts';

const MAX_REDIRECTS = 10;
const IDLE_SECONDS = 60;

/** Node would use a list of its own, without the authorities that the host's owner added. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
];

export interface RequestOptions {
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly verifySsl?: boolean;
  readonly caBundle?: string;
}

/** An address fit for messages. */
export function redacted(address: string): string {
  return address.replace(/^(\w+:\/\/)[^/]*@/, '$1<redacted>@');
}

function authorities({ opts }: Context, { caBundle }: RequestOptions): Buffer | undefined {
  const bundle = caBundle ?? opts.get('ca_bundle') ?? SYSTEM_BUNDLES.find(isFile);
  return typeof bundle === 'string' ? readFileSync(bundle) : undefined;
}

async function send(context: Context, url: URL, options: RequestOptions): Promise<IncomingMessage> {
  const secure = url.protocol === 'https:';
  const client = await (secure ? import('node:https') : import('node:http'));
  return new Promise((resolve, reject) => {
    const outgoing = client.request(url, {
      method: options.method,
      headers: { 'user-agent': `Brine/${VERSION}`, ...options.headers },
      agent: false,
      signal: context.signal,
      timeout: IDLE_SECONDS * 1000,
      rejectUnauthorized: options.verifySsl ?? true,
      ca: secure ? authorities(context, options) : undefined,
    });
    outgoing.on('timeout', () => outgoing.destroy(new Error(`silent for ${IDLE_SECONDS} s`)));
    outgoing.on('response', resolve).on('error', reject).end(options.body);
  });
}

function afterRedirect(
  options: RequestOptions,
  status: number,
  sameOrigin: boolean,
): RequestOptions {
  const headers = sameOrigin ? options.headers : {};
  const repeats = status >= 307 || options.method === 'HEAD';
  return repeats
    ? { ...options, headers }
    : { ...options, headers, method: 'GET', body: undefined };
}

/** An HTTP(S) response, after any redirects. Read it to its end, or destroy it. */
export async function request(
  context: Context,
  address: string,
  options: RequestOptions = {},
): Promise<IncomingMessage> {
  try {
    let url = new URL(address);
    for (let count = 0; count <= MAX_REDIRECTS; count += 1) {
      const response = await send(context, url, options);
      const { statusCode = 0, headers } = response;
      if (statusCode < 300 || statusCode > 308 || !headers.location) return response;
      response.destroy();
      const next = new URL(headers.location, url);
      options = afterRedirect(options, statusCode, next.origin === url.origin);
      url = next;
    }
    throw new Error('too many redirects');
  } catch (error) {
    throw new BrineError(`Cannot reach ${redacted(address)}: ${messageOf(error)}`);
  }
}
