import type { MinionConfig } from '@brine/common/config/minion.ts';
import { BrineError } from '@brine/common/errors/error.ts';

const bare = (host: string): string => host.toLowerCase().replace(/^\[|\]$/g, '');

/** The address of the config's HTTP proxy, with its login. */
export function proxyAddress(config: MinionConfig): string | undefined {
  const { proxy_host: host, proxy_port: port, proxy_username: user, proxy_password } = config;
  if (!host) return undefined;
  if (!port) throw new BrineError('the config has a proxy_host, but no proxy_port');
  const login = user ? `${[user, proxy_password ?? ''].map(encodeURIComponent).join(':')}@` : '';
  const name = bare(host.replace(/^http:\/\/|\/$/g, ''));
  return `http://${login}${name.includes(':') ? `[${name}]` : name}:${port}`;
}

/** The proxy through which to reach `url`, unless `no_proxy` names its host or its `.domain`. */
export function proxyFor(config: MinionConfig, url: URL): string | undefined {
  const host = bare(url.hostname);
  const direct = (config.no_proxy ?? [])
    .flatMap((entry) => entry.split(','))
    .map((entry) => bare(entry.trim()))
    .some((entry) => (entry.startsWith('.') ? host.endsWith(entry) : host === entry));
  return direct ? undefined : proxyAddress(config);
}
