import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { converge } from '../support/converge.ts';
import { program, until } from '../support/fleet.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';
import { evaluate, transcript, type States } from '../support/transcript.ts';

const lacking = unmet(...MACHINE_NEEDS, 'systemctl', 'apt-get');

/** A service that notes each start and reload in /tmp/NAME. */
const unit = (mark = 'start') => `[Unit]
StartLimitIntervalSec=0
[Service]
ExecStartPre=sh -c 'echo ${mark} >>/tmp/%N'
ExecStart=sleep infinity
ExecReload=sh -c 'echo reload >>/tmp/%N'
[Install]
WantedBy=multi-user.target
`;
const path = (name: string) => `/usr/lib/systemd/system/${name}.service`;
const changed = { 'test.succeed_with_changes': {} };

// The tests share one machine, and each starts from what the last left.
describe.skipIf(lacking)(`systemd ${lacking ?? ''}`, () => {
  let machine: Machine;
  beforeAll(async () => {
    machine = await Machine.start({ systemd: true });
    machine.write({
      [path('db')]: unit(),
      [path('worker@')]: unit(),
      [path('fixed')]: '[Service]\nExecStart=sleep infinity\n',
      [path('faulty')]: '[Service]\nType=oneshot\nExecStart=false\n',
      [path('brief')]: '[Service]\nExecStart=true\n',
    });
  });
  afterAll(() => machine.stop());

  const apply = (states: States) => transcript(machine, states);
  const predict = (states: States) => transcript(machine, states, 'test=True');
  const events = (name: string) => machine.sh(`xargs </tmp/${name}; rm /tmp/${name}`);

  test('runtime links, aliases and units that only name others', async () => {
    const installed = (section: string) => `[Service]\nExecStart=true\n[Install]\n${section}\n`;
    const wanted = 'WantedBy=multi-user.target';
    machine.write({
      [path('soon')]: installed(wanted),
      [path('once')]: installed(wanted),
      [path('named')]: installed(`${wanted}\nAlias=nick.service`),
      [path('lead')]: installed(''),
      [`${path('lead')}.d/also.conf`]: '[Install]\nAlso=%N-on.service\n',
      [path('lead-on')]: installed(wanted),
      [path('idle')]: installed('Also=once.service'),
    });
    await machine.sh('systemctl -q enable --runtime soon once; systemctl -q enable named');
    const LINKS = 'systemctl is-enabled soon once named lead-on | xargs';
    const { after, real } = await converge(
      machine,
      {
        soon: ['service.enabled'],
        once: ['service.disabled'],
        nick: ['service.disabled'],
        lead: ['service.enabled'],
      },
      LINKS,
    );
    expect([after, real.nick!.changes]).toEqual([
      'enabled disabled disabled enabled',
      { nick: true },
    ]);
    const off = await converge(
      machine,
      { lead: ['service.disabled'], idle: ['service.disabled'], soon: ['service.disabled'] },
      LINKS,
    );
    expect([off.after, off.real.idle!.changes]).toEqual([
      'disabled disabled disabled disabled',
      {},
    ]);
  });

  test('starting and enabling, also a unit that the run itself installs', async () => {
    const states = {
      _unit: { 'file.managed': { name: path('web'), contents: unit() } },
      web: { 'service.running': { enable: true, watch: ['_unit'] } },
      db: { 'service.running': { init_delay: 1, sig: 'sleep' } },
      instance: { 'service.enabled': { name: 'worker@1' } },
      mask: { 'service.masked': { name: 'brief' } },
      runtime: { 'service.masked': { name: 'fixed', runtime: true } },
    };
    expect(await predict(states)).toMatchInlineSnapshot(`
      "web: null {}
        Service is set to be started
      db: null {}
        Service db is set to start
      instance: null {}
        Service worker@1 set to be enabled
      mask: null {masked:{old:false,new:true}}
        Service brief would be masked
      runtime: null {runtime masked:{old:false,new:true}}
        Service fixed would be runtime masked"
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "web: true {web:true}
        Service web has been enabled, and is running
      db: true {db:true}
        Started service db
        Delayed return for 1 seconds
      instance: true {worker@1:true}
        Service worker@1 has been enabled, and is in the desired state
      mask: true {masked:{old:false,new:true}}
        Service brief was masked
      runtime: true {runtime masked:{old:false,new:true}}
        Service fixed was runtime masked"
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "web: true {}
        The service web is already running
      db: true {}
        The service db is already running
      instance: true {}
        Service worker@1 is already enabled, and is in the desired state
      mask: true {}
        Service brief is already masked
      runtime: true {}
        Service fixed is already runtime masked"
    `);
    expect([await events('web'), await events('db')]).toEqual(['start', 'start']);
  });

  test('the functions that read', async () => {
    const ours = "| select('in', ['web', 'db', 'faulty']) | list";
    expect(
      await evaluate(
        machine,
        "salt.service.available('web'), salt.service.missing('nil'), salt.service.masked('brief')",
        "salt.service.status('web.service'), salt.service.status('fau*'), salt.service.status('nil')",
        "salt.service.enabled('web'), salt.service.enabled('nil'), salt.service.disabled('db')",
        ...['all', 'running', 'enabled', 'disabled', 'static'].map(
          (kind) => `salt.service.get_${kind}() ${ours}`,
        ),
        "salt.service.show('web').ExecStart['argv[]']",
      ),
    ).toEqual([
      true,
      true,
      true,
      true,
      { faulty: false },
      false,
      true,
      false,
      true,
      ['db', 'faulty', 'web'],
      ['db', 'web'],
      ['web'],
      ['db'],
      ['faulty'],
      'sleep infinity',
    ]);
  });

  test('watch and listen, and a unit that has changed', async () => {
    const states = {
      _unit: { 'file.managed': { name: path('web'), contents: unit('new') } },
      _changed: changed,
      web: { 'service.running': { watch: ['_unit'] } },
      reload: { 'service.running': { name: 'web', reload: true, watch: ['_changed'] } },
      listen: { 'service.running': { name: 'web', listen: ['_changed'] } },
      // That it had to be enabled must not cost it its restart.
      db: { 'service.running': { enable: true, watch: ['_changed'] } },
    };
    expect(await predict(states)).toMatchInlineSnapshot(`
      "web: null {}
        Service is set to be restarted
      reload: null {}
        Service is set to be reloaded
      listen: true {}
        The service web is already running
      db: null {}
        Service db set to be enabled
        Service is set to be restarted
      listener_listen: null {}
        Service is set to be restarted"
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "web: true {web:true}
        Service restarted
      reload: true {web:true}
        Service reloaded
      listen: true {}
        The service web is already running
      db: true {db:true}
        Service db has been enabled, and is in the desired state
        Service restarted
      listener_listen: true {web:true}
        Service restarted"
    `);
    expect([await events('web'), await events('db')]).toEqual(['new reload new', 'start']);
  });

  test('a real run has systemd read a changed unit, and a dry run does not', async () => {
    machine.write({ [path('web')]: unit('newer') });
    const isStale = () => machine.sh('systemctl show --value -p NeedDaemonReload web');
    const states = { web: { 'service.running': {} } };
    const same = 'web: true {}\n  The service web is already running';
    expect([await predict(states), await isStale()]).toEqual([same, 'yes']);
    expect([await apply(states), await isStale()]).toEqual([same, 'no']);
  });

  test('stopping, disabling and unmasking', async () => {
    const states = {
      web: { 'service.dead': { enable: false } },
      db: { 'service.dead': {} },
      boot: { 'service.disabled': { name: 'db' } },
      nil: { 'service.dead': {} },
      never: { 'service.disabled': {} },
      brief: { 'service.unmasked': {} },
      fixed: { 'service.running': { unmask_runtime: true } },
    };
    expect(await predict(states)).toMatchInlineSnapshot(`
      "web: null {}
        Service web is set to be killed
      db: null {}
        Service db is set to be killed
      boot: null {}
        Service db set to be disabled
      nil: null {}
        Service nil not present; if created in this state run, it would have been stopped
      never: true {}
        The named service never is not available
      brief: null {masked:{old:true,new:false}}
        Service brief would be unmasked
      fixed: null {}
        Service fixed is set to start"
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "web: true {web:true}
        Service web has been disabled, and is dead
      db: true {db:false}
        Service db was killed
      boot: true {db:true}
        Service db has been disabled, and is in the desired state
      nil: true {}
        The named service nil is not available
      never: true {}
        The named service never is not available
      brief: true {masked:{old:true,new:false}}
        Service brief was unmasked
      fixed: true {fixed:true}
        Started service fixed"
    `);
    expect(await apply(states)).toMatchInlineSnapshot(`
      "web: true {}
        The service web is already dead
      db: true {}
        The service db is already dead
      boot: true {}
        Service db is already disabled, and is in the desired state
      nil: true {}
        The named service nil is not available
      never: true {}
        The named service never is not available
      brief: true {}
        Service brief was already unmasked
      fixed: true {}
        The service fixed is already running"
    `);
  });

  test('failures', async () => {
    expect(
      await apply({
        nil: { 'service.running': {} },
        faulty: { 'service.running': {} },
        brief: { 'service.running': { init_delay: 1 } },
        option: { 'service.enabled': { name: '--global' } },
        glob: { 'service.dead': { name: 'fix*' } },
        slip: { 'service.running': { name: 'web', enabled: true } },
        fixed: { 'service.disabled': {} },
      }),
    ).toMatchInlineSnapshot(`
      "nil: false {}
        The named service nil is not available
      faulty: false {}
        Job for faulty.service failed because the control process exited with error code.
        See "systemctl status faulty.service" and "journalctl -xeu faulty.service" for details.
      brief: false {}
        Service brief failed to start
        Delayed return for 1 seconds
      option: false {}
        The named service --global is not available
      glob: false {}
        Passed invalid arguments to service.dead: name: expected one service, not a glob
      slip: false {}
        Passed invalid arguments to service.running: enabled: there is no such option; did you mean 'enable'?
      fixed: true {}
        Service fixed has no links to disable, and is in the desired state"
    `);
  });

  test('a service that does not survive its restart', async () => {
    machine.write({ [path('fixed')]: '[Service]\nExecStart=false\n' });
    const fixed = { 'service.running': { init_delay: 1, watch: ['_changed'] } };
    expect(await apply({ _changed: changed, fixed })).toBe(
      'fixed: false {fixed:false}\n  Service restarted, but is not running',
    );
  });

  test('the functions that change', async () => {
    const verbs = 'start restart reload force_reload enable mask unmask disable stop'.split(' ');
    const calls = verbs.map((verb) => `salt.service.${verb}('db')`);
    const answers = await evaluate(
      machine,
      ...calls,
      'salt.service.systemctl_reload()',
      "salt.service.stop('nil')",
    );
    expect(answers).toEqual([...verbs.map(() => true), true, false]);
    expect(await events('db')).toBe('start start reload reload');
    expect((await machine.call('service.start', 'faulty')).code).toBe(1);
  });

  test('an install outlives the service that began it, though the package stops that', async () => {
    machine.write({
      '/tmp/deb/DEBIAN/control':
        'Package: agent\nVersion: 1\nArchitecture: all\nMaintainer: Tests\nDescription: Agent\n',
      '/tmp/deb/DEBIAN/postinst': '#!/bin/sh -e\nsystemctl stop caller\necho still here\n',
    });
    await machine.sh(
      'dpkg-deb --build /tmp/deb /tmp/agent.deb; rm -rf /etc/apt/sources.list* /etc/apt/apt.conf.d/*; : >/var/lib/dpkg/status',
    );
    const install = [...program('brine-call'), 'pkg.install', 'sources=[{agent: /tmp/agent.deb}]'];
    await machine.run(['systemd-run', '--unit=caller', ...install]);
    const status = async () =>
      (await machine.run(['dpkg-query', '-Wf', '${Status}', 'agent'])).stdout;
    await until('the package is set up', async () => (await status()).endsWith(' installed'));
    expect(await machine.sh('journalctl -u caller')).toContain('Stopped caller.service');
  });
});

test.skipIf(lacking)(
  'where systemd is not running, services are enabled but not started',
  async (t) => {
    const machine = await Machine.start();
    t.onTestFinished(() => machine.stop());
    machine.write({ [path('web')]: unit() });
    expect(
      await transcript(machine, {
        web: { 'service.running': {} },
        boot: { 'service.enabled': { name: 'web' } },
      }),
    ).toMatchInlineSnapshot(`
      "web: true {}
        Running in OFFLINE mode. Nothing to do
      boot: true {web:true}
        Service web has been enabled, and is in the desired state"
    `);
  },
);
