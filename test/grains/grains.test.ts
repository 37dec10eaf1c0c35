// Drives brine-call where the host, or another writer, gets in the way. Each run has a network of its own.
import { execFile } from 'node:child_process';
import {
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { need } from '../support/needs.ts';

const PROGRAM = fileURLToPath(new URL('../../dist/brine-call.cjs', import.meta.url));

/** Runs a script in a folder with these files. In it, `call` is a local brine-call. */
async function run(files: Record<string, string>, script: string) {
  const root = mkdtempSync(join(tmpdir(), 'brine-grains-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const minion = `id: web1\nroot_dir: ${root}\nfile_roots: {base: [${root}/salt]}\n`;
  for (const [name, text] of Object.entries({ 'etc/minion': minion, ...files })) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text, { mode: text.startsWith('#!') ? 0o755 : 0o600 });
  }
  const call = 'call() { "$NODE" "$PROGRAM" -c etc --local --out=json "$@"; }';
  const PATH = `${root}/bin:${process.env.PATH}:/usr/sbin:/sbin`;
  const { stdout, stderr } = await promisify(execFile)(
    'unshare',
    [process.getuid?.() === 0 ? '-mnu' : '-rmnu', 'sh', '-ec', `${call}\n${script}`],
    { cwd: root, env: { PATH, PROGRAM, NODE: process.execPath } },
  );
  return { root, value: JSON.parse(stdout).local, stderr };
}

test('concurrent writers lose nothing, and the file keeps its link and mode', async (t) => {
  need(t, 'namespaces', 'ip');
  const { root, value } = await run(
    { 'kept/grains': 'first: 1\n' },
    `ln -s ../kept/grains etc/grains
    for n in 1 2 3 4; do
      call grains.append duties $n > /dev/null &
      call grains.set rack:slot$n $n > /dev/null &
    done
    wait
    call grains.item first duties rack`,
  );
  expect(value.duties.sort()).toEqual([1, 2, 3, 4]);
  expect(value).toMatchObject({ first: 1, rack: { slot1: 1, slot2: 2, slot3: 3, slot4: 4 } });
  expect(lstatSync(join(root, 'etc/grains')).isSymbolicLink()).toBe(true);
  expect(statSync(join(root, 'kept/grains')).mode & 0o777).toBe(0o600);
});

test('a name server that never answers holds up neither the grains nor the exit', async (t) => {
  need(t, 'namespaces', 'ip', 'getent');
  const { value, stderr } = await run(
    {
      // The resolver alone would wait for longer than the test may run.
      'resolv.conf': 'nameserver 127.0.0.1\noptions timeout:30 attempts:5\n',
      'nsswitch.conf': 'hosts: dns\n',
      'silent.cjs': `require('dgram').createSocket('udp4').bind(53, '127.0.0.1', () => console.log());`,
    },
    `ip link set lo up
    ip address add 192.0.2.10/32 dev lo
    hostname web1.example.test
    for file in resolv.conf nsswitch.conf; do mount --bind $file /etc/$file; done
    mkfifo ready
    "$NODE" silent.cjs > ready &
    trap "kill $!" EXIT
    read -r line < ready
    call grains.item fqdn fqdn_ip4 fqdns`,
  );
  expect(value).toEqual({ fqdn: 'web1.example.test', fqdn_ip4: [], fqdns: [] });
  expect(stderr).toContain('DNS gave no answer for web1.example.test');
  expect(stderr).toContain('DNS gave no answer for 192.0.2.10');
});

test("the host's names stay as they were while the name server is silent", async (t) => {
  need(t, 'namespaces', 'ip');
  const getent = `#!/bin/sh
case $1 in *hosts) [ -e down ] && exit 2; [ -e silent ] && exec sleep 9;; esac
case $1 in ahosts) echo 192.0.2.10 STREAM web1.example.test;; hosts) echo 192.0.2.10 a.example.test;; esac`;
  const { root, value, stderr } = await run(
    { 'bin/getent': getent },
    `ip link add v0 type veth; ip address add 192.0.2.10/24 dev v0; ip link set v0 up; hostname web1
    call grains.items >/dev/null; touch down; call grains.items >/dev/null; mv down silent
    call grains.item fqdn fqdn_ip4 fqdns
    hostname web2; call grains.get fqdn >renamed`,
  );
  expect(stderr).toContain('web1 no longer resolves');
  const fqdn = 'web1.example.test';
  expect(value).toEqual({ fqdn, fqdn_ip4: ['192.0.2.10'], fqdns: ['a.example.test'] });
  expect(readFileSync(join(root, 'renamed'), 'utf8')).toContain('"web2"');
});

test('a collector that fails says why and leaves the others', async (t) => {
  need(t, 'namespaces');
  const { root, value, stderr } = await run(
    { 'bin/ip': '#!/bin/sh\necho "$*" >> asked\necho out of order >&2\nexit 1\n' },
    '! call state.single test.nop x >refused; call grains.item kernel ipv4 ip_gw default=gone',
  );
  expect(readFileSync(join(root, 'refused'), 'utf8')).toContain("'addresses' are missing");
  expect(value).toEqual({ kernel: 'Linux', ipv4: 'gone', ip_gw: 'gone' });
  expect(stderr).toMatch(/'addresses' are missing: .*out of order/);
  const asked = readFileSync(join(root, 'asked'), 'utf8').match(/route.*/g);
  expect(new Set(asked)).toEqual(new Set(['route show exact default']));
});

test('a module or function that fails says why and leaves the others', async (t) => {
  need(t, 'namespaces', 'ip');
  const { value, stderr } = await run(
    {
      'salt/_grains/a-broken.mjs': 'export function (',
      'salt/_grains/mixed.mjs': `
        export const a = () => { throw new Error('no rack'); };
        export const b = () => ['a list'];
        export const c = (grains) => { grains.kernel = 'changed'; };
        export const d = () => ({ load: 0.5 });
        export const _e = () => ({ hidden: true });`,
      'salt/_grains/old.py': 'def old(): return {"old": 1}',
    },
    '! call saltutil.sync_grains > /dev/null; call grains.item kernel load hidden old',
  );
  expect(value).toEqual({ kernel: 'Linux', load: 0.5, hidden: '', old: 1 });
  expect(stderr).toContain('the grains of salt://_grains/a-broken.mjs are missing');
  expect(stderr).toContain(
    'a() in salt://_grains/mixed.mjs:2 are missing: salt://_grains/mixed.mjs:2: no rack',
  );
  expect(stderr).toContain(
    'b() in salt://_grains/mixed.mjs:3 are missing: it must return an object',
  );
});
