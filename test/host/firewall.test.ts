import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  column,
  converge,
  evaluate,
  expectAnswers,
  refusals,
  sls,
  type States,
} from '../support/converge.ts';
import { Machine, MACHINE_NEEDS } from '../support/machine.ts';
import { unmet } from '../support/needs.ts';

const missing = unmet(...MACHINE_NEEDS, 'iptables', 'nft');
let machine: Machine;

beforeAll(async () => {
  if (!missing) machine = await Machine.start();
});
afterAll(() => machine?.stop());

describe.skipIf(missing)('iptables', () => {
  const RULES = 'iptables -S; iptables -t nat -S POSTROUTING; ip6tables -S INPUT';
  const input = { chain: 'INPUT', jump: 'ACCEPT' };

  test('rules, chains and policies are set once, and saved', async () => {
    const states: States = {
      web: ['iptables.chain_present'],
      ssh: [
        'iptables.append',
        {
          ...input,
          match: ['state', 'comment'],
          connstate: 'NEW,ESTABLISHED',
          proto: 'tcp',
          dport: 'ssh',
          source: '10.1.2.3/8',
          comment: 'for us',
          position: 'last',
        },
      ],
      ports: [
        'iptables.append',
        {
          chain: 'web',
          proto: 'tcp',
          dports: [80, 443],
          if: 'not lo',
          'tcp-flags': 'SYN,ACK SYN',
          jump: 'REJECT',
          'reject-with': 'tcp-reset',
        },
      ],
      log: [
        'iptables.append',
        { chain: 'web', 'log-prefix': 'web: ', jump: 'LOG', match: 'limit', limit: '5/minute' },
      ],
      first: ['iptables.insert', { ...input, position: 1, i: 'notebook0', jump: 'web' }],
      beforeLast: ['iptables.insert', { ...input, position: -1, destination: '! 10.0.0.1' }],
      nat: [
        'iptables.append',
        { table: 'nat', chain: 'POSTROUTING', o: 'eth0', jump: 'SNAT', 'to-source': '10.0.0.2' },
      ],
      six: [
        'iptables.append',
        { ...input, family: 'ipv6', source: '0::1', save: '/srv/six/rules' },
      ],
      policy: ['iptables.set_policy', { chain: 'FORWARD', policy: 'DROP', save: true }],
    };
    const { dry, real, after } = await converge(machine, states, RULES);
    expect(after.split('\n')).toEqual([
      '-P INPUT ACCEPT',
      '-P FORWARD DROP',
      '-P OUTPUT ACCEPT',
      '-N web',
      '-A INPUT -i notebook0 -j web',
      '-A INPUT ! -d 10.0.0.1/32 -j ACCEPT',
      '-A INPUT -s 10.0.0.0/8 -p tcp -m state --state NEW,ESTABLISHED -m comment --comment "for us" -m tcp --dport 22 -j ACCEPT',
      '-A web ! -i lo -p tcp -m multiport --dports 80,443 -m tcp --tcp-flags SYN,ACK SYN -j REJECT --reject-with tcp-reset',
      '-A web -m limit --limit 5/min -j LOG --log-prefix "web: "',
      '-P POSTROUTING ACCEPT',
      '-A POSTROUTING -o eth0 -j SNAT --to-source 10.0.0.2',
      '-P INPUT ACCEPT',
      '-A INPUT -s ::1/128 -j ACCEPT',
    ]);
    const command =
      '/usr/sbin/iptables --wait -t nat -A POSTROUTING  -o eth0 --jump SNAT --to-source 10.0.0.2';
    expect([dry.nat, real.nat]).toEqual([
      {
        result: null,
        changes: {},
        comment: `iptables rule for nat needs to be set (${command}) for ipv4`,
      },
      {
        result: true,
        changes: { locale: 'nat' },
        comment: `Set iptables rule for nat to: ${command} for ipv4`,
      },
    ]);
    expect(machine.read('/etc/iptables/rules.v4')).toContain(':FORWARD DROP');
    expect(machine.read('/srv/six/rules')).toContain('-A INPUT -s ::1/128 -j ACCEPT');
  });

  test('a stale file is saved again, less the filtered lines, but not in a dry run', async () => {
    machine.write({
      '/etc/iptables/rules.v4': 'stale\n',
      '/etc/brine/minion.d/save.conf': 'iptables.save_filters: ["-j LOG"]',
    });
    const states: States = {
      policy: ['iptables.set_policy', { chain: 'FORWARD', policy: 'DROP', save: true }],
    };
    expect(column(await machine.apply(sls(states), 'test=True'), 'result')).toEqual({
      policy: true,
    });
    expect(machine.read('/etc/iptables/rules.v4')).toBe('stale\n');
    await machine.apply(sls(states));
    expect(machine.read('/etc/iptables/rules.v4')).toContain('-j REJECT');
    expect(machine.read('/etc/iptables/rules.v4')).not.toContain('-j LOG');
  });

  test('a value stays a value, and a failure changes nothing', async () => {
    const before = await machine.sh(RULES);
    const results = await machine.apply(
      sls({
        words: ['iptables.append', { ...input, source: '10.0.0.9 -j DROP' }],
        afterFlag: ['iptables.append', { chain: 'INPUT', proto: 'tcp', syn: '-jDROP' }],
        chain: ['iptables.flush', { chain: '--zero' }],
        misspelt: ['iptables.delete', { ...input, sorce: '10.0.0.9' }],
        family: ['iptables.append', { ...input, family: 'ip6' }],
        blank: ['iptables.append', { ...input, proto: 'tcp', dport: null }],
        blankChain: ['iptables.flush', { chain: null }],
        inUse: ['iptables.chain_absent', { name: 'web' }],
        comment: ['iptables.append', { chain: 'OUTPUT', comment: '-j" DROP' }],
      }),
    );
    expect(column(results, 'result')).toEqual({
      words: false,
      afterFlag: false,
      chain: false,
      misspelt: false,
      family: false,
      blank: false,
      blankChain: false,
      inUse: false,
      comment: true,
    });
    expect(await machine.sh('iptables -S OUTPUT 1; iptables -F OUTPUT')).toBe(
      '-A OUTPUT -m comment --comment "-j\\" DROP"',
    );
    expect(await machine.sh(RULES)).toBe(before);
  });

  test('they are removed once', async () => {
    await machine.sh('iptables -A INPUT -i notebook0 -j web');
    const states: States = {
      twice: ['iptables.delete', { chain: 'INPUT', if: 'notebook0', jump: 'web', position: 1 }],
      byPosition: ['iptables.delete', { chain: 'INPUT', position: 2 }],
      web: ['iptables.chain_absent'],
      nat: ['iptables.flush', { table: 'nat' }],
      six: ['iptables.flush', { chain: 'INPUT', family: 'ipv6' }],
    };
    const { after } = await converge(machine, states, RULES);
    expect(after.match(/^-[AN].*/gm)).toEqual(['-A INPUT ! -d 10.0.0.1/32 -j ACCEPT']);
  });

  test('a bare position deletes one rule, and that one again if it comes back', async () => {
    await machine.sh(
      'iptables -N ports; for port in 22 80 443; do iptables -A ports -p tcp --dport $port; done',
    );
    const states: States = { first: ['iptables.delete', { chain: 'ports', position: 1 }] };
    const PORTS = 'iptables -S ports | grep -o "[0-9]*$" | xargs';
    expect((await converge(machine, states, PORTS)).after).toBe('80 443');
    await machine.sh('iptables -A ports -p tcp --dport 22');
    expect((await converge(machine, states, PORTS)).after).toBe('80 443');
  });

  test('functions', async () => {
    const rule = "'filter', 'f', rule='-p tcp --dport 1 -j DROP'";
    expect(
      await evaluate(
        machine,
        "iptables.build_rule(match='state', connstate='NEW', jump='ACCEPT')",
        "iptables.new_chain('filter', 'f')",
        `iptables.append(${rule})`,
        `iptables.insert(${rule}, position=1)`,
        `iptables.check(${rule})`,
        `iptables.delete(${rule})`,
        "iptables.delete_chain('filter', 'f')",
        "iptables.check_chain('filter', 'f')",
        "iptables.get_policy('filter', 'FORWARD')",
        "iptables.save('/srv/rules')",
      ),
    ).toEqual([
      '-m state --state NEW --jump ACCEPT',
      true,
      true,
      false,
      true,
      '',
      true,
      false,
      'DROP',
      'Wrote 1 lines to "/srv/rules"',
    ]);
  });

  test('functions that insert, flush and set a policy', async () => {
    await machine.sh(
      'iptables -t mangle -A INPUT -j RETURN; iptables -t mangle -A OUTPUT -j RETURN',
    );
    await expectAnswers(machine, [
      ['iptables.version()', expect.stringMatching(/^v\d+\.\d+\.\d+$/)],
      ["iptables.insert('mangle', 'INPUT', 1, '-i lo -j ACCEPT')", ''],
      ["iptables.flush('mangle', 'OUTPUT')", ''],
      ["iptables.set_policy('mangle', 'FORWARD', 'DROP')", ''],
    ]);
    expect(await machine.sh('iptables -t mangle -S | grep -v "^-P .* ACCEPT"')).toBe(
      '-P FORWARD DROP\n-A INPUT -i lo -j ACCEPT\n-A INPUT -j RETURN',
    );
  });
});

describe.skipIf(missing)('nftables', () => {
  const RULES = 'nft -s list ruleset';
  const input = { table: 'filter', family: 'ip4', chain: 'input', jump: 'accept' };
  const ssh = {
    ...input,
    match: 'state',
    connstate: 'new',
    proto: 'tcp',
    dport: 22,
    source: '0/0',
  };
  const base = { table_type: 'filter', hook: 'input', priority: 0 };

  test('tables, chains, rules and policies are set once, and saved', async () => {
    await machine.sh('nft flush ruleset');
    const states: States = {
      filter: ['nftables.table_present', { family: 'ip4' }],
      filter6: ['nftables.table_present', { name: 'filter', family: 'ip6' }],
      input: ['nftables.chain_present', { ...base, family: 'ip4' }],
      input6: ['nftables.chain_present', { ...base, name: 'input', family: 'ip6', priority: -150 }],
      web: ['nftables.chain_present'],
      ssh: ['nftables.append', ssh],
      // The rule before holds this one's text.
      shorter: ['nftables.append', { ...input, proto: 'tcp', dport: 22 }],
      known: [
        'nftables.insert',
        { ...input, position: 0, connstate: 'related,established', if: 'lo', counter: true },
      ],
      ping: [
        'nftables.append',
        { ...input, proto: 'icmp', 'icmp-type': 'echo-request,\n echo-reply\n' },
      ],
      ports: [
        'nftables.append',
        {
          ...input,
          proto: 'tcp',
          dports: '443,80,8000:8010',
          destination: '!= 10.1.2.3/8',
          jump: 'jump web',
        },
      ],
      udp: [
        'nftables.append',
        {
          ...input,
          chain: 'web',
          proto: 'udp',
          jump: 'reject',
          'reject-with': 'icmp type host-prohibited',
        },
      ],
      six: [
        'nftables.append',
        { ...input, family: 'ip6', proto: 'icmp', 'icmpv6-type': 'echo-request', source: '::/0' },
      ],
      policy: [
        'nftables.set_policy',
        { chain: 'input', family: 'ip6', policy: 'DROP', save: true },
      ],
    };
    const { real, after } = await converge(machine, states, RULES);
    expect(after.match(/(?<=^\t\t).*/gm)).toEqual([
      'type filter hook input priority filter; policy accept;',
      'iifname "lo" ct state { established, related } counter accept',
      'ct state new ip saddr 0.0.0.0/0 tcp dport 22 accept',
      'tcp dport 22 accept',
      'icmp type { echo-reply, echo-request } accept',
      'ip daddr != 10.0.0.0/8 tcp dport { 80, 443, 8000-8010 } jump web',
      'meta l4proto udp reject with icmp host-prohibited',
      'type filter hook input priority mangle; policy drop;',
      'icmpv6 type echo-request ip6 saddr ::/0 accept',
    ]);
    expect(real.ssh).toEqual({
      result: true,
      changes: { locale: 'ssh' },
      comment:
        'Set nftables rule for ssh to: ct state { new } ip saddr 0/0 tcp dport { 22 } accept for ip4',
    });
    expect(await machine.sh(`nft flush ruleset; nft -f /etc/nftables.conf; ${RULES}`)).toBe(after);
  });

  test('a rule may name a set', async () => {
    await machine.sh(
      "nft 'add set ip filter friends { type ipv4_addr; elements = { 10.0.0.1 }; }'",
    );
    const { after } = await converge(
      machine,
      { set: ['nftables.append', { ...input, source: '@friends' }] },
      RULES,
    );
    expect(after).toContain('ip saddr @friends accept');
  });

  test('a value stays a value, and no part of a rule is dropped', async () => {
    const comments = await refusals(
      machine,
      {
        command: ['nftables.append', { ...input, jump: 'accept; flush ruleset' }],
        line: ['nftables.append', { ...input, source: '10.0.0.9\nflush ruleset' }],
        verdict: ['nftables.append', { ...input, if: 'lo" drop comment "' }],
        braces: ['nftables.append', { ...input, proto: 'tcp', dport: '1 } tcp sport { 2' }],
        table: ['nftables.table_present', { name: 'x; flush ruleset' }],
        unknown: ['nftables.append', { ...input, 'uid-owner': 0 }],
        blank: ['nftables.append', { ...input, source: null }],
        target: ['nftables.append', { ...input, jump: 'counter', 'to-source': 'drop' }],
        noProto: ['nftables.append', { ...input, dport: 1 }],
        noChain: ['nftables.flush', { chain: 'nowhere' }],
        noHook: ['nftables.set_policy', { chain: 'web', policy: 'drop' }],
        inUse: ['nftables.chain_absent', { name: 'web' }],
      },
      RULES,
    );
    expect(comments.unknown).toBe("'uid-owner' is not a part of an nftables rule");
  });

  test('functions', async () => {
    const rule = "'f', 'c', rule='tcp dport { 1 } drop', family='inet'";
    const answers = await evaluate(
      machine,
      "nftables.new_table('f', 'inet')",
      "nftables.new_chain('f', 'c', family='inet')",
      `nftables.append(${rule})`,
      `nftables.insert(${rule})`,
      `nftables.check(${rule})`,
      `nftables.delete(${rule})`,
      `nftables.check(${rule})`,
      "nftables.delete_table('f', 'inet')",
      "nftables.check_table('f', 'inet')",
    );
    expect(answers.map(({ result }: { result: boolean }) => result)).toEqual([
      true,
      true,
      true,
      false,
      true,
      true,
      false,
      true,
      false,
    ]);
  });

  test('they are removed once', async () => {
    await machine.sh('nft add rule ip filter input ct state new ip saddr 0/0 tcp dport 22 accept');
    const { after } = await converge(machine, { twice: ['nftables.delete', ssh] }, RULES);
    expect(after.match(/.*dport 22.*/g)).toEqual(['\t\ttcp dport 22 accept']);
    const states: States = {
      flush: ['nftables.flush', { chain: 'input' }],
      web: ['nftables.chain_absent'],
      flush6: ['nftables.flush', { family: 'ip6', ignore_absence: true }],
      filter: ['nftables.table_absent', { family: 'ip6' }],
    };
    expect((await converge(machine, states, RULES)).after).not.toMatch(/dport|web|ip6/);
  });

  test('functions for policies, listings and whole chains', async () => {
    const chain = "'g', 'in', family='inet'";
    const ok = expect.objectContaining({ result: true });
    await expectAnswers(machine, [
      ['nftables.version()', expect.stringMatching(/^v?\d+\.\d+/)],
      [
        "nftables.build_rule('g', 'in', 'add', full=True, family='inet', proto='tcp', dport=22, jump='accept').rule",
        'nft add rule inet g in tcp dport { 22 } accept',
      ],
      ["nftables.new_table('g', 'inet')", ok],
      [`nftables.new_chain(${chain}, table_type='filter', hook='input', priority=0)`, ok],
      [`nftables.check_chain(${chain})`, ok],
      [`nftables.set_policy(${chain}, policy='drop')`, true],
      [`nftables.get_policy(${chain})`, 'drop'],
      [`nftables.append(${chain}, rule='tcp dport 7 accept')`, ok],
      [
        "nftables.get_rules('inet')",
        expect.arrayContaining([expect.stringMatching(/^table inet g .*dport 7 accept/s)]),
      ],
      ["nftables.save('/srv/saved')", expect.stringContaining('dport 7 accept')],
      [`nftables.flush(${chain})`, ok],
      [`nftables.check(${chain}, rule='tcp dport 7 accept').result`, false],
      [`nftables.delete_chain(${chain})`, ok],
      [`nftables.check_chain(${chain}).result`, false],
    ]);
    expect(machine.read('/srv/saved')).toMatch(/policy drop;\s+tcp dport 7 accept/);
    expect(await machine.sh('nft list table inet g')).toBe('table inet g {\n}');
  });

  test('a chain with another hook is not taken for the one that is wanted', async () => {
    await machine.sh("nft 'add table ip own; add chain ip own plain'");
    const hooked = { table: 'own', table_type: 'filter', hook: 'input', priority: 0 };
    expect(await machine.apply(sls({ plain: ['nftables.chain_present', hooked] }))).toMatchObject({
      plain: { result: false, comment: expect.stringContaining('has no hook') },
    });
  });

  test('a dry run does without the programs, and a real run names them', async () => {
    await machine.sh('rm /usr/sbin/nft /usr/sbin/iptables');
    const states: States = { nft: ['nftables.append', ssh], iptables: ['iptables.chain_present'] };
    expect(column(await machine.apply(sls(states), 'test=True'), 'result')).toEqual({
      nft: null,
      iptables: null,
    });
    expect(column(await machine.apply(sls(states)), 'comment')).toEqual({
      nft: "there is no program 'nft'",
      iptables: "there is no program 'iptables'",
    });
  });
});
