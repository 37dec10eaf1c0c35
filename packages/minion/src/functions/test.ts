import { setTimeout as wait } from 'node:timers/promises';
import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, otherKeywords, restArguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { repr } from '@brine/common/values/repr.ts';
import { anyValue, list, numeric, scalarText, whole } from '@brine/common/values/schemas.ts';
import {
  Dict,
  dict,
  Float,
  integer,
  truthy,
  tuple,
  typeName,
  type Value,
} from '@brine/common/values/value.ts';
import { SALT_VERSION, VERSION, versionsReport } from '@brine/common/version.ts';
import { invoke } from '../define/call.ts';
import { defineFunction, Outcome, type FunctionDefinition } from '../define/define-function.ts';
import { isBooted } from '../host/services/systemctl.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Check that minions answer, see their versions, and try out how arguments, failures and slow jobs behave.',
  example: `
brine '*' test.ping
brine web1 test.arg 010 'a b' ports='[80, 443]'`,
};

const MAX_FIBONACCI = 100_000;

const anyArguments = {
  args: restArguments.describe('Positional arguments to try, which the answer has under `args`.'),
  kwargs: otherKeywords.describe('Keyword arguments to try, which the answer has under `kwargs`.'),
};

const constant = (summary: string, value: Value): FunctionDefinition =>
  defineFunction({ summary, args: {}, effect: 'pure', run: () => value });

export const ping = defineFunction({
  summary:
    'Return True, to show that the minion is connected and takes jobs. It is not an ICMP ping.',
  args: {},
  effect: 'pure',
  urgent: true,
  run: () => true,
});
const alwaysTrue = constant('Return True.', true);
const alwaysFalse = constant('Return False.', false);
export { alwaysFalse as false, alwaysTrue as true };

export const version = constant(
  "Return the release of Salt whose behaviour Brine follows, as in the grain `saltversion`. Brine's own version is in `test.versions_report` and the grain `brineversion`.",
  SALT_VERSION.join('.'),
);

export const versions_information = defineFunction({
  summary:
    'Return a mapping with the versions of Brine and Node.js, and the release of Salt that Brine follows.',
  args: {},
  effect: 'reads-host',
  run: () =>
    dict({ Brine: VERSION, 'Node.js': process.versions.node, Salt: SALT_VERSION.join('.') }),
});

export const versions_report = defineFunction({
  summary: 'Return the versions of `test.versions_information` as text.',
  args: {},
  effect: 'reads-host',
  run: versionsReport,
});
export { versions_report as versions };

export const echo = defineFunction({
  summary: 'Return the argument.',
  args: { text: anyValue.describe('The value to send back.') },
  effect: 'pure',
  run: ({ text }) => text,
});

export const outputter = defineFunction({
  summary: 'Return the argument, to see how an output format shows it.',
  args: { data: anyValue.describe('The value to send back, such as `{a: [1, 2]}`.') },
  effect: 'pure',
  run: ({ data }) => data,
});

const showArguments = (summary: string, show: (value: Value) => Value): FunctionDefinition =>
  defineFunction({
    summary,
    args: anyArguments,
    effect: 'pure',
    run: ({ args, kwargs }) =>
      dict({
        args: args.map(show),
        kwargs: new Dict(Array.from(kwargs, ([key, value]) => [key, show(value)] as const)),
      }),
  });

export const arg = showArguments(
  'Return the arguments as they arrived, to see how the command line read them.',
  (value) => value,
);
export { arg as arg_clean };
export const arg_type = showArguments(
  'Return the type of each argument, by its name in Python.',
  (value) => `<class '${typeName(value)}'>`,
);

export const arg_repr = defineFunction({
  summary: "Return the arguments written in Python's notation.",
  args: anyArguments,
  effect: 'pure',
  run: ({ args, kwargs }) => dict({ args: repr(tuple(args)), kwargs: repr(kwargs) }),
});

export const kwarg = defineFunction({
  summary: 'Return the keyword arguments, as a mapping.',
  args: { kwargs: otherKeywords.describe('The keyword arguments to send back.') },
  effect: 'pure',
  run: ({ kwargs }) => kwargs,
});

export const sleep = defineFunction({
  summary: 'Wait, and then return True.',
  args: { length: numeric.describe('How long to wait, in seconds.') },
  effect: 'pure',
  run: ({ length }, { signal }) => wait(length * 1000, true, { signal }),
});

export const rand_sleep = defineFunction({
  summary: 'Wait for a random time, and then return True.',
  args: { max: numeric.default(60).describe('The longest wait, in seconds.') },
  effect: 'pure',
  unsteady: true,
  run: ({ max }, { signal }) => wait(Math.random() * max * 1000, true, { signal }),
});

export const retcode = defineFunction({
  summary: 'Return True, with a chosen return code.',
  args: {
    code: whole.default(42).describe('The return code of the job. Any but 0 counts as a failure.'),
  },
  effect: 'pure',
  run: ({ code }) => new Outcome(true, code),
});

export const exception = defineFunction({
  summary: 'Throw an unexpected error, as a function with a bug would.',
  args: { message: scalarText.default('Test Exception').describe('The text of the error.') },
  effect: 'pure',
  run({ message }) {
    throw new Error(message);
  },
});

export const assertion = defineFunction({
  summary: 'Fail unless a value is true.',
  args: {
    assertion: anyValue.describe('The value to test. False, None, 0 and anything empty fail.'),
  },
  effect: 'pure',
  run(args) {
    if (!truthy(args.assertion)) throw new BrineError('the assertion is false');
    return null;
  },
});

export const get_opts = defineFunction({
  summary: "Return the minion's whole config, as a mapping.",
  args: {},
  effect: 'pure',
  run: (_, { opts }) => opts,
});

export const cross_test = defineFunction({
  summary: 'Call another function, and return its result.',
  args: {
    func: scalarText.describe('The function to call, such as `test.echo`.'),
    args: list.default(() => []).describe('The positional arguments of that function.'),
  },
  effect: 'changes-host',
  run: ({ func, args }, context) => invoke(context, func, args),
});

export const random_hash = defineFunction({
  summary: 'Return the digest of some random bytes, in hex.',
  args: {
    size: noEffect,
    hash_type: scalarText
      .optional()
      .describe('The hash algorithm, such as `md5`. Without it, the setting `hash_type` applies.'),
  },
  effect: 'pure',
  unsteady: true,
  async run({ hash_type }, { config }) {
    const { createHash, randomBytes } = await import('node:crypto');
    return createHash(hash_type ?? config.hash_type)
      .update(randomBytes(32))
      .digest('hex');
  },
});
export { random_hash as rand_str };

export const fib = defineFunction({
  summary:
    'Keep the processor busy: return a Fibonacci number, and the seconds that it took to compute.',
  args: {
    num: whole
      .refine((n) => n >= 0 && n <= MAX_FIBONACCI, `expected 0 to ${MAX_FIBONACCI}`)
      .describe('Which Fibonacci number to compute, from 0 to 100,000.'),
  },
  effect: 'pure',
  run({ num }) {
    const start = performance.now();
    let [current, next] = [0n, 1n];
    for (let i = 0; i < num; i += 1) [current, next] = [next, current + next];
    return [integer(current), new Float((performance.now() - start) / 1000)];
  },
});

export const collatz = defineFunction({
  summary:
    'Keep the processor busy: return a Collatz sequence, and the seconds that it took to compute.',
  args: {
    start: whole
      .refine((n) => n > 0, 'expected a number above 0')
      .describe('The number above 0 that the sequence starts from.'),
  },
  effect: 'pure',
  run({ start }) {
    const began = performance.now();
    const steps: Value[] = [];
    for (let n = BigInt(start); n !== 1n; n = n % 2n ? 3n * n + 1n : n / 2n) steps.push(integer(n));
    return [steps, new Float((performance.now() - began) / 1000)];
  },
});

/** The modules of Salt's whose file name differs from their own name. */
const PROVIDERS = new Map(
  Object.entries({
    cmd: 'cmdmod',
    debconf: 'debconfmod',
    group: 'groupadd',
    ini: 'ini_manage',
    locale: 'localemod',
    log: 'logmod',
    random: 'mod_random',
    service: 'systemd_service',
    shadow: 'linux_shadow',
    sys: 'sysmod',
    sysctl: 'linux_sysctl',
    user: 'useradd',
    virtualenv: 'virtualenv_mod',
  }),
);

export const provider = defineFunction({
  summary:
    'Return the name of the Salt module that would provide a module on this host, such as `aptpkg` for `pkg`. It is empty text if there is none.',
  args: { module: scalarText.describe('The name of the module, such as `pkg` or `service`.') },
  effect: 'reads-host',
  async run({ module }, { functions, grains }) {
    const family = (await grains.current()).get('os_family');
    // Without systemd, Salt uses init scripts on Debian. Brine does not manage those.
    if (module === 'service' && family === 'Debian' && !isBooted()) return '';
    if (module === 'pkg') {
      return family === 'Debian' ? 'aptpkg' : family === 'RedHat' ? 'yumpkg' : '';
    }
    const known = [...(await functions.all()).keys()].some((name) => name.startsWith(`${module}.`));
    return PROVIDERS.get(module) ?? (known ? module : '');
  },
});
