import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { column, converge, evaluate, refusals, type States } from '../support/converge.ts';
import { checkout, until } from '../support/fleet.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';

const GLOBAL = '/etc/ssh/ssh_known_hosts';
const LOOK = `cat ${GLOBAL} /home/ann/.ssh/known_hosts /tmp/any 2>&1 || true`;
const enc = 'ssh-ed25519';

describe.skipIf(unmet(...MACHINE_NEEDS, 'ssh-keyscan'))('ssh_known_hosts', () => {
  let machine: Machine;
  let [offered, ecdsa, stale, printed, fingerprint, others] = ['', '', '', '', '', ''];
  /** The keys that OpenSSH itself finds for a host. */
  const found = async (host: string, file: string) =>
    (await machine.sh(`ssh-keygen -F '${host}' -f ${file} | awk '!/^[#@]/ {print $3}'`)).split(
      '\n',
    );

  afterAll(() => machine.stop());
  beforeAll(async () => {
    machine = await Machine.start();
    const facts = await machine.sh(`cd /tmp; useradd -m ann
      for type in ed25519 ecdsa; do ssh-keygen -q -N '' -t $type -f $type; done
      ssh-keygen -q -N '' -t ed25519 -f stale
      cat ed25519.pub ecdsa.pub >offered
      ${process.execPath} ${checkout}/test/support/loopback-servers.mjs offered >said 2>&1 </dev/null &
      cut -d' ' -f2 offered stale.pub
      ssh-keygen -lf ed25519.pub | cut -d' ' -f2
      cut -d' ' -f2 ed25519.pub | base64 -d | sha256sum | cut -c-64 | sed 's/../&:/g; s/:$//'`);
    [offered = '', ecdsa = '', stale = '', printed = '', fingerprint = ''] = facts.split('\n');
    others = `# ours\n@revoked gone ${enc} ${stale}\n*.lan,!far.lan ${enc} ${stale}\n`;
    machine.write({
      [GLOBAL]: `${others}localhost,kept ${enc} ${stale} a note\ngone ${enc} ${stale}\n`,
    });
    await until('the servers listen', () => machine.read('/tmp/said') === 'ready\n');
  });

  test('stores given and scanned keys, and removes them', async () => {
    const present = 'ssh_known_hosts.present';
    const { dry, real } = await converge(
      machine,
      {
        localhost: [present, { fingerprint, hash_known_hosts: false }],
        '127.0.0.1': [present, { user: 'ann', fingerprint: printed, port: 2222 }],
        any: [present, { name: '127.0.0.1', config: '/tmp/any', hash_known_hosts: false }],
        given: [present, { user: 'ann', key: offered, enc, fingerprint }],
        'near.lan': [present, { key: stale, enc }],
        'far.lan': [present, { key: stale, enc, hash_known_hosts: false }],
        gone: ['ssh_known_hosts.absent'],
        never: ['ssh_known_hosts.absent', { user: 'ann' }],
      },
      LOOK,
    );
    expect(column(real, 'changes')).toMatchObject({
      localhost: {
        old: [{ hostname: 'localhost,kept', key: stale, enc }],
        new: [{ hostname: 'localhost', key: offered, enc, fingerprint }],
      },
      given: { old: null, new: [{ hostname: 'given', enc, key: offered }] },
      gone: { old: [{ hostname: 'gone', key: stale }], new: null },
    });
    expect(dry.localhost!.comment).toBe(`Key for localhost is set to be updated in ${GLOBAL}`);
    expect(machine.read(GLOBAL)).toBe(
      `${others}kept ${enc} ${stale} a note\nlocalhost ${enc} ${offered}\nfar.lan ${enc} ${stale}\n`,
    );
    const own = '/home/ann/.ssh/known_hosts';
    expect(machine.read(own)).toMatch(/^(\|1\|.*\n){2}$/);
    expect(await found('[127.0.0.1]:2222', own)).toEqual([offered]);
    expect(await found('given', own)).toEqual([offered]);
    expect((await found('127.0.0.1', '/tmp/any')).sort()).toEqual([offered, ecdsa].sort());
    expect(await machine.sh(`stat -c '%U %a' /home/ann/.ssh ${own}`)).toBe('ann 700\nann 600');
  });

  test('stores nothing that it cannot trust', async () => {
    const present = 'ssh_known_hosts.present';
    const comments = await refusals(
      machine,
      {
        wrong: [present, { name: 'localhost', fingerprint: '00:11' }],
        closed: [present, { name: '127.0.0.1', port: 2223, hash_known_hosts: false }],
        mismatched: [present, { key: stale, enc, fingerprint }],
        placeholder: [present, { name: 'localhost', key: 'PUBLICKEY', enc }],
        untyped: [present, { key: offered }],
        nobody: [present, { user: 'bob', key: offered, enc }],
        relative: [present, { config: 'hosts', key: offered, enc }],
        '-v': [present],
        lines: [present, { key: `${offered}\nx ${enc} ${stale}`, enc }],
      },
      LOOK,
    );
    expect(comments).toMatchObject({
      wrong: expect.stringContaining('none of their fingerprints match'),
      closed: 'Unable to receive remote host keys',
      mismatched: expect.stringContaining('is not that of "key"'),
      placeholder: expect.stringContaining('would replace'),
      untyped: 'Required argument "enc" if using "key" argument.',
      nobody: 'User bob does not exist',
      '-v': expect.stringContaining("one host's name"),
    });
  });

  test('a changed key is refused, and a new type is added only beside a stored one', async () => {
    const scan = (config: string, more = {}): States[string] => [
      'ssh_known_hosts.present',
      { name: '127.0.0.1', config, hash_known_hosts: false, ...more },
    ];
    const line = (key: string) => `127.0.0.1 ${enc} ${key}\n`;
    machine.write({ '/tmp/hosts.old': line(stale), '/tmp/hosts.good': line(offered) });
    const other = { enc: 'ecdsa' };
    const states = { same: scan('/tmp/hosts.old'), other: scan('/tmp/hosts.old', other) };
    const changed = expect.stringContaining(`has changed: it offers the ${enc} key ${fingerprint}`);
    expect(await refusals(machine, states, 'cat /tmp/hosts.old')).toEqual({
      same: changed,
      other: changed,
    });
    const { after } = await converge(
      machine,
      { more: scan('/tmp/hosts.good', other) },
      'cut -d" " -f3 /tmp/hosts.good',
    );
    expect(after).toBe(`${offered}\n${ecdsa}`);
  });

  test('its functions, and those of dig', async () => {
    const values = await evaluate(
      machine,
      "ssh.recv_known_host_entries('localhost', 'ed25519', hash_known_hosts=False)",
      `ssh.check_known_host('ann', 'given', key='${stale}')`,
      `ssh.set_known_host('ann', 'given', key='${offered}', enc='${enc}')`,
      "ssh.rm_known_host('ann', 'given')['status']",
      "ssh.get_known_host_entries('ann', 'given')",
      "dig.A('web.test', '127.0.0.1')",
      "dig.AAAA('web.test', '127.0.0.1')",
      "dig.A('other.test', '127.0.0.1')",
    );
    expect(values).toEqual([
      [{ hostname: 'localhost', key: offered, enc, fingerprint }],
      'update',
      { status: 'exists', keys: [offered] },
      'removed',
      null,
      ['192.0.2.7'],
      ['2001:db8::7'],
      [],
    ]);
    expect((await machine.call('dig.A', 'web.test', '127.0.0.9')).stderr).toContain(
      'DNS gave no answer',
    );
    const failed = await machine.call('dig.A', 'broken.test', '127.0.0.1');
    expect([failed.code, failed.stderr]).toEqual([
      1,
      expect.stringContaining('DNS gave no answer'),
    ]);
  });
});
