import { spawnSync } from 'node:child_process';

const known = new Map<string, boolean>();

function succeeds(command: string) {
  if (!known.has(command)) known.set(command, spawnSync('sh', ['-c', command]).status === 0);
  return known.get(command);
}

/**
 * Why a test cannot run here, or undefined if it can. A need is `root`, `namespaces`, `an official
 * Node` or a program's name. In CI an unmet need is a failure.
 */
export function unmet(...needs: string[]) {
  const probes: Record<string, string> = {
    root: 'test "$(id -u)" = 0',
    'an official Node': `! ldd ${process.execPath} | grep -E 'lib(node|uv|ssl)|musl'`,
    namespaces: `unshare ${process.getuid?.() === 0 ? '-mnu' : '-rmnu'} true`,
  };
  const missing = needs.filter(
    (need) => !succeeds(probes[need] ?? `PATH=$PATH:/usr/sbin:/sbin command -v ${need}`),
  );
  if (missing.length === 0) return undefined;
  const reason = `needs ${missing.join(', ')}`;
  if (process.env.CI) throw new Error(`this test ${reason}, and may not be skipped in CI`);
  return reason;
}

/** Skips the running test, naming why, unless its needs are met: `test('…', (t) => { need(t, 'root') })`. */
export function need(test: { skip(note: string): never }, ...needs: string[]) {
  const reason = unmet(...needs);
  if (reason) test.skip(reason);
}
