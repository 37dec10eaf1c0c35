import fc from 'fast-check';
import { FORMATS, formatOutput } from '../../packages/common/src/output/format.ts';
import { plain } from '../../packages/common/src/output/palette.ts';
import { conform, decode, encode } from '../../packages/common/src/protocol/codec.ts';
import { enrolReply, enrolRequest } from '../../packages/common/src/protocol/enrolment.ts';
import { requestParts } from '../../packages/common/src/protocol/enrolment.ts';
import { Assembler } from '../../packages/common/src/protocol/frames.ts';
import { downMessage, minionService } from '../../packages/common/src/protocol/messages.ts';
import { upMessage } from '../../packages/common/src/protocol/messages.ts';
import { isSignedBy } from '../../packages/common/src/protocol/signing.ts';
import { compileTarget } from '../../packages/common/src/targeting/matcher.ts';
import { TARGET_TYPES } from '../../packages/common/src/targeting/target-types.ts';
import { renderTemplate } from '../../packages/common/src/template/render-template.ts';
import { dict, Dict } from '../../packages/common/src/values/value.ts';
import { loadYaml } from '../../packages/common/src/yaml/load.ts';
import { parseRoutes } from '../../packages/minion/src/host/network/parse-routes.ts';
import { routeRows } from '../../packages/minion/src/host/network/route-rows.ts';
import { scalars, valuesOf } from '../support/arbitrary-values.ts';
import { templateScope } from '../support/template-scope.ts';
import { mutated, templates } from './inputs.ts';

export interface Parser {
  readonly inputs: fc.Arbitrary<string>;
  /** May throw a BrineError, and nothing else. */
  read(input: string): unknown;
}

const values = valuesOf(scalars, fc.oneof(scalars, fc.uint8Array()));
const BYTES = Array.from({ length: 256 }, (_, code) => String.fromCharCode(code));
const WIRE_PIECES = [
  ...BYTES,
  '\xdd\xff\xff\xff\xff',
  '\x81\x90',
  '\xc7\x00\x02',
  '\xd7\x01',
  '\xa3\xe2\x80\xae',
];
const bytesOf = (text: string) => Buffer.from(text, 'latin1');
const wire = (data: fc.Arbitrary<unknown>) =>
  mutated(
    data.map((item) => encode(item).toString('latin1')),
    WIRE_PIECES,
  );

/** One of these objects as it is, or with any value in one of its fields. */
const altered = (...sound: object[]) =>
  fc.tuple(fc.constantFrom(...sound), fc.nat(15), values).map(([fields, n, value]) => {
    const key = Object.keys(fields)[n];
    return key === undefined ? fields : { ...fields, [key]: value };
  });

const [jid, key, signature] = ['2'.repeat(20), 'A'.repeat(43), Buffer.alloc(64)];
const login = { id: 'web', role: 'call', instance: 'i', journal: 'j', release: '1', clock: 0 };
const BODIES = {
  ready: { grains: encode({}), jids: [jid] },
  return: { jid, value: encode(1), retcode: 0, success: true, out: 'nested', interrupted: false },
  findFiles: { saltenv: 'base', names: ['a'] },
};
const asks = Object.entries(BODIES).map(([name, sound]) =>
  altered(sound).map((body) => ({ type: 'ask', n: 1, name, body })),
);

const messages: Parser = {
  inputs: wire(
    fc.oneof(
      ...asks,
      altered(
        { type: 'login', ...login, signature },
        { type: 'job', jid, spec: encode({}), startBy: 1 },
      ),
    ),
  ).map((text) => `\0${text}`),
  read(input) {
    const data = decode(new Assembler().add(bytesOf(input))!);
    if (downMessage.safeParse(data).success) return;
    const message = conform(upMessage, data);
    for (const [name, { ask }] of Object.entries(minionService)) {
      if (message.type === 'ask' && message.name === name) conform<unknown>(ask, message.body);
    }
  },
};

const offer = { version: 1, signingKey: key, curveKey: key, signature };
const enrolment: Parser = {
  inputs: wire(
    altered(
      { ...offer, id: 'web', role: 'call', nonce: Buffer.alloc(16), waitMs: 0 },
      { ...offer, status: 'accepted', reason: '', port: 1, predecessors: [{ key, signature }] },
    ),
  ),
  read(input) {
    const data = decode(bytesOf(input));
    if (enrolReply.safeParse(data).success) return;
    const request = conform(enrolRequest, data);
    isSignedBy(request.signingKey, 'enrol', requestParts(request), request.signature);
  },
};

const state = { result: true, changes: { diff: '@@ a' }, comment: '', duration: 1, warnings: [] };
const style = {
  paint: plain,
  indent: undefined,
  state_output: 'full',
  state_verbose: true,
  state_output_diff: false,
  state_output_profile: true,
};
const returns: Parser = {
  inputs: wire(
    fc.oneof(
      values,
      altered(state).map((result) => ({ 'a_|-b_|-c_|-d': result })),
    ),
  ),
  async read(input) {
    const value = dict({ web: decode(bytesOf(input)) });
    for (const format of FORMATS) {
      const text = await formatOutput(format, value, style);
      if (/[\0-\b\v\f\x0e-\x1f\x7f-\x9f\u202e]/.test(text))
        throw new Error(`a control code in ${format}`);
    }
  },
};

const yaml: Parser = {
  inputs: mutated(
    fc.constantFrom(
      'a: &x {b: [1, 0x1f, 1:30, 1_0.5e+3, .inf, ~]}\nc:\n  <<: [*x, *x]\n  ? [d]\n  : 2024-01-31',
      '- !!binary aGk=\n- !!set {a, b}\n- !!omap [a: 1]\n- !!int "7"\n- !!float 1\n- !!python/tuple [1]',
      '%YAML 1.1\n---\nk: |+2\n    text\n\nq: "\\x41\\u00e9\\\n  b"\nf: >-\n  a\n  b\n...\n',
      '&a [&b [1, 1], &c [*b, *b], [*c, *c], !!timestamp 2001-12-14t21:59:43.10-05:00]',
    ),
    [
      ...'[]{}:,#&*!|>\'"\\%?-=0\t\r',
      '- ',
      '? ',
      'a: ',
      '*a',
      '*x,',
      '<<: ',
      '!!',
      '\\U',
      ':59',
      '---\n',
    ],
  ),
  read: (input) => loadYaml(input, 'fuzz.sls'),
};

const data = dict({ os: 'Debian', ipv4: ['10.0.0.1'], a: dict({ b: [dict({ c: 1 }), null] }) });
const nodegroups = new Dict([
  ['web', 'L@a,b or N@web2'],
  ['web2', ['w*', 'or', 'N@web']],
  ['ok', 'w*'],
]);
const targets: Parser = {
  inputs: fc
    .tuple(
      fc.constantFrom(...TARGET_TYPES, ...Array<string>(8).fill('compound')),
      mutated(
        fc.constantFrom(
          'not ( G@os:Deb* and P@a:b:c:(1|2)+ ) or L@a,b',
          'S@10.0.0.0/8 and I|@a|b or J@os:^D.{1,5} or N@ok or N@web',
          'w[!a-e]?*',
          String.raw`(?i)(?P<n>w)\w{2}(?P=n)?`,
          'a:b:c:1',
          'fe80::1/64',
          'ok',
        ),
        [
          ...String.raw`()[]{}*+?|\@:,^$-9/`,
          ' and ',
          ' or w',
          'not ',
          '( ',
          ' )',
          '(?',
          'E@',
          '*w',
        ],
      ),
    )
    .map((parts) => parts.join(' ')),
  read(input) {
    const [type = ''] = input.split(' ', 1);
    const matcher = compileTarget(input.slice(type.length + 1), type, { nodegroups });
    return matcher.matches({ id: 'web1', grains: data, pillar: data });
  },
};

const routes: Parser = {
  inputs: mutated(
    fc.constantFrom(
      'default via 10.0.0.1 dev eth0 proto dhcp src 10.0.0.2 metric 100 mtu lock 1400 onlink',
      'blackhole 10.1.0.0/16 table 7\n10.2.0.0/24 nhid 3 via inet6 fe80::1 dev eth0 scope link',
      'default metric 1\n\tnexthop via 10.0.0.1 dev a weight 2\n\tnexthop via 10.0.0.2 dev b dead',
      '2001:db8::/64 from ::/0 via fe80::1 dev eth0 metric 1024 expires 9sec pref medium',
    ),
    [...'/:.9-%\t\r', ' via ', ' dev ', ' nexthop ', ' metric ', ' encap ', ' constructor ', '\n '],
  ),
  read: (input) =>
    ([4, 6] as const).map((version) => routeRows(parseRoutes(input, version, () => {}))),
};

export const PARSERS: Record<string, Parser> = {
  messages,
  enrolment,
  returns,
  yaml,
  targets,
  routes,
  templates: {
    inputs: templates,
    read: (text) => renderTemplate({ label: 'fuzz.sls', text }, templateScope()),
  },
};
