import { readFileSync } from 'node:fs';
import type { Agent, IncomingMessage } from 'node:http';
import type { ConnectionOptions } from 'node:tls';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { VERSION } from '@brine/common/version.ts';
import type { Context } from '../define/context.ts';
import { isFile } from '../host/files/status.ts';
import { redacted } from '../host/network/web-address.ts';
import { proxyFor } from './proxy.ts';

const MAX_REDIRECTS = 10;
const IDLE_SECONDS = 60;

/** Node's built-in list of CAs lacks those that the host's administrator added. */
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
  /** With false, a redirect is given as the response. */
  readonly followRedirects?: boolean;
  /** What errors and the log call the address. */
  readonly label?: string;
  /** The certificates themselves, in place of a file of them. */
  readonly caText?: string;
}

export type RequestHost = Pick<Context, 'config' | 'opts' | 'signal' | 'log'>;

function authorities(
  { opts }: RequestHost,
  { caBundle, caText }: RequestOptions,
): Buffer | undefined {
  if (caText !== undefined) return Buffer.from(caText);
  const bundle = caBundle ?? opts.get('ca_bundle') ?? SYSTEM_BUNDLES.find(isFile);
  return typeof bundle === 'string' ? readFileSync(bundle) : undefined;
}

async function agentFor(url: URL, proxy: string, signal: AbortSignal): Promise<Agent> {
  return url.protocol === 'https:'
    ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, { signal })
    : new (await import('http-proxy-agent')).HttpProxyAgent(proxy, { signal });
}

async function tlsOptions(
  context: RequestHost,
  url: URL,
  options: RequestOptions,
): Promise<ConnectionOptions> {
  const { checkServerIdentity } = await import('node:tls');
  const host = url.hostname.replace(/^\[|\]$/g, '');
  return {
    rejectUnauthorized: options.verifySsl ?? true,
    ca: authorities(context, options),
    // Through a proxy, Node would check an IP address's certificate against the proxy's name.
    checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate),
  };
}

async function send(
  context: RequestHost,
  url: URL,
  options: RequestOptions,
): Promise<IncomingMessage> {
  const secure = url.protocol === 'https:';
  const client = await (secure ? import('node:https') : import('node:http'));
  const proxy = proxyFor(context.config, url);
  const tunnel = new AbortController();
  const outgoing = client.request(url, {
    method: options.method,
    headers: { 'user-agent': `Brine/${VERSION}`, ...options.headers },
    agent: proxy ? await agentFor(url, proxy, tunnel.signal) : false,
    signal: context.signal,
    timeout: IDLE_SECONDS * 1000,
    ...(secure && (await tlsOptions(context, url, options))),
  });
  const silent = new Error(`silent for ${IDLE_SECONDS} s`);
  outgoing.on('timeout', () => outgoing.destroy(silent));
  // Until the proxy has answered there is no socket, so neither `timeout` nor `signal` acts.
  const giveUp = (): void => {
    if (!outgoing.socket) tunnel.abort();
  };
  const timer = setTimeout(giveUp, IDLE_SECONDS * 1000);
  context.signal?.addEventListener('abort', giveUp);
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on('response', resolve).on('error', reject).end(options.body);
    });
    if (!secure || 'encrypted' in response.socket) return response;
    // The agent passes on the proxy's refusal as if the server had sent it.
    response.destroy();
    throw new Error(`the proxy answered HTTP ${response.statusCode}: ${response.statusMessage}`);
  } catch (error) {
    throw tunnel.signal.aborted ? new Error('the proxy did not answer in time') : error;
  } finally {
    clearTimeout(timer);
    context.signal?.removeEventListener('abort', giveUp);
  }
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
  context: RequestHost,
  address: string,
  options: RequestOptions = {},
): Promise<IncomingMessage> {
  const { label = redacted(address) } = options;
  try {
    let url = new URL(address);
    context.log.trace?.(`Requesting ${label}`);
    for (let count = 0; count <= MAX_REDIRECTS; count += 1) {
      const response = await send(context, url, options);
      const { statusCode = 0, headers } = response;
      if (options.followRedirects === false) return response;
      if (statusCode < 300 || statusCode > 308 || !headers.location) return response;
      response.destroy();
      const next = new URL(headers.location, url);
      if (url.protocol === 'https:' && next.protocol !== 'https:') {
        throw new Error(
          `it redirects from https to ${next.protocol}//${next.host}, which is not encrypted`,
        );
      }
      options = afterRedirect(options, statusCode, next.origin === url.origin);
      url = next;
    }
    throw new Error('too many redirects');
  } catch (error) {
    const mark = isUntrustedCertificate(error) ? '[SSL: CERTIFICATE_VERIFY_FAILED] ' : '';
    throw new BrineError(`Cannot reach ${label}: ${mark}${messageOf(error)}`);
  }
}

/** Node gives OpenSSL's verdict on a certificate as the error's code. */
function isUntrustedCertificate(error: unknown): boolean {
  return (
    error instanceof Error && 'code' in error && /CERT|LEAF_SIGNATURE/.test(String(error.code))
  );
}
