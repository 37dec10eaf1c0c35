import { freePort, start, until } from './fleet.ts';

export const ROOT_TOKEN = 'root-token-of-the-test';

/** A real Vault on loopback, in memory, with version 2 of the kv engine at `secret/`. `tlsFolder` gets its authority. */
export async function startVault(tlsFolder?: string) {
  const address = `127.0.0.1:${await freePort()}`;
  const server = start([
    'vault',
    'server',
    ...(tlsFolder ? ['-dev-tls', `-dev-tls-cert-dir=${tlsFolder}`] : ['-dev']),
    '-dev-no-store-token',
    `-dev-listen-address=${address}`,
    `-dev-root-token-id=${ROOT_TOKEN}`,
  ]);
  await until('Vault has started', () => {
    if (server.child.exitCode !== null) throw new Error(server.seen.stderr);
    return server.seen.stdout.includes('Root Token:');
  });
  const url = `${tlsFolder ? 'https' : 'http'}://${address}`;

  /** A request as root. With a body, it is a POST. */
  async function api(path: string, body?: object) {
    const response = await fetch(`${url}/v1/${path}`, {
      method: body ? 'POST' : 'GET',
      headers: { 'x-vault-token': ROOT_TOKEN },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path}: ${text}`);
    return text && JSON.parse(text);
  }

  return {
    url,
    api,
    /** Makes a policy from capabilities by path. */
    policy(name: string, rules: Record<string, string[]>) {
      const path = Object.entries(rules).map(([glob, capabilities]) => [glob, { capabilities }]);
      const policy = JSON.stringify({ path: Object.fromEntries(path) });
      return api(`sys/policies/acl/${name}`, { policy });
    },
    async stop() {
      server.child.kill('SIGKILL');
      await server.done;
    },
  };
}
