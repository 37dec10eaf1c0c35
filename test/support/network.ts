import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';

/** A network namespace of a test's own. It lasts until `close`, or until the test's process ends. */
export async function createNamespace() {
  const holder = spawn('unshare', ['-n', 'sh', '-c', 'echo ready; exec cat'], { stdio: 'pipe' });
  await once(holder.stdout, 'data');
  const enter = ['-t', String(holder.pid), '-n'];
  const ip = (...lines: string[]) =>
    execFileSync('nsenter', [...enter, 'ip', '-batch', '-'], { input: `${lines.join('\n')}\n` });
  ip('link set lo up');
  return { pid: holder.pid!, ip, prefix: ['nsenter', ...enter], close: () => void holder.kill() };
}

/** Hosts 192.0.2.1, 192.0.2.2 and so on, each in a namespace, on a bridge in one more. */
export async function createLan(count: number) {
  const hub = await createNamespace();
  hub.ip('link add lan type bridge', 'link set lan up');
  const hosts = await Promise.all(
    Array.from({ length: count }, async (_, i) => {
      const host = await createNamespace();
      const [port, address] = [`port${i}`, `192.0.2.${i + 1}`];
      hub.ip(
        `link add ${port} type veth peer name eth0 netns ${host.pid}`,
        `link set ${port} master lan up`,
      );
      host.ip(`address add ${address}/24 dev eth0`, 'link set eth0 up');
      return { ...host, port, address };
    }),
  );
  return { hub, hosts, close: () => [hub, ...hosts].forEach((each) => each.close()) };
}
