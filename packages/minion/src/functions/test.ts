import { setTimeout as wait } from 'node:timers/promises';
import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, otherKeywords, restArguments } from '@brine/common/registry/bind-arguments.ts';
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

const MAX_FIBONACCI = 100_000;

const constant = (summary: string, value: Value): FunctionDefinition =>
  defineFunction({ summary, args: {}, effect: 'pure', run: () => value });

export const ping = defineFunction({
  summary: 'Answer True, to show that the minion is there.',
  args: {},
  effect: 'pure',
  urgent: true,
  run: () => true,
});
const alwaysTrue = constant('Answer True.', true);
const alwaysFalse = constant('Answer False.', false);
export { alwaysFalse as false, alwaysTrue as true };

export const version = constant(
  "The release of Salt that Brine follows, as in the grain `saltversion`. Brine's own version is in `test.versions_report` and the grain `brineversion`.",
  SALT_VERSION.join('.'),
);

export const versions_information = defineFunction({
  summary: 'The versions of Brine and of Node.js, and the release of Salt that Brine follows.',
  args: {},
  effect: 'reads-host',
  run: () =>
    dict({ Brine: VERSION, 'Node.js': process.versions.node, Salt: SALT_VERSION.join('.') }),
});

export const versions_report = defineFunction({
  summary: '`test.versions_information` as text.',
  args: {},
  effect: 'reads-host',
  run: versionsReport,
});
export { versions_report as versions };

export const echo = defineFunction({
  summary: 'Give back the argument.',
  args: { text: anyValue },
  effect: 'pure',
  run: ({ text }) => text,
});

export const outputter = defineFunction({
  summary: 'Give back the argument, to try an output format.',
  args: { data: anyValue },
  effect: 'pure',
  run: ({ data }) => data,
});

const showArguments = (summary: string, show: (value: Value) => Value): FunctionDefinition =>
  defineFunction({
    summary,
    args: { args: restArguments, kwargs: otherKeywords },
    effect: 'pure',
    run: ({ args, kwargs }) =>
      dict({
        args: args.map(show),
        kwargs: new Dict(Array.from(kwargs, ([key, value]) => [key, show(value)] as const)),
      }),
  });

export const arg = showArguments('Give back the arguments as they arrived.', (value) => value);
export { arg as arg_clean };
export const arg_type = showArguments(
  'Give the type of each argument.',
  (value) => `<class '${typeName(value)}'>`,
);

export const arg_repr = defineFunction({
  summary: "Give the arguments in Python's notation.",
  args: { args: restArguments, kwargs: otherKeywords },
  effect: 'pure',
  run: ({ args, kwargs }) => dict({ args: repr(tuple(args)), kwargs: repr(kwargs) }),
});

export const kwarg = defineFunction({
  summary: 'Give back the keyword arguments.',
  args: { kwargs: otherKeywords },
  effect: 'pure',
  run: ({ kwargs }) => kwargs,
});

export const sleep = defineFunction({
  summary: 'Wait for a number of seconds, then answer True.',
  args: { length: numeric },
  effect: 'pure',
  run: ({ length }, { signal }) => wait(length * 1000, true, { signal }),
});

export const rand_sleep = defineFunction({
  summary: 'Wait for up to `max` seconds, then answer True.',
  args: { max: numeric.default(60) },
  effect: 'pure',
  unsteady: true,
  run: ({ max }, { signal }) => wait(Math.random() * max * 1000, true, { signal }),
});

export const retcode = defineFunction({
  summary: 'Answer True, with this return code.',
  args: { code: whole.default(42) },
  effect: 'pure',
  run: ({ code }) => new Outcome(true, code),
});

export const exception = defineFunction({
  summary: 'Fail with this message, as a fault in a function does.',
  args: { message: scalarText.default('Test Exception') },
  effect: 'pure',
  run({ message }) {
    throw new Error(message);
  },
});

export const assertion = defineFunction({
  summary: 'Fail unless the argument is true.',
  args: { assertion: anyValue },
  effect: 'pure',
  run(args) {
    if (!truthy(args.assertion)) throw new BrineError('the assertion is false');
    return null;
  },
});

export const get_opts = defineFunction({
  summary: "The minion's whole config.",
  args: {},
  effect: 'pure',
  run: (_, { opts }) => opts,
});

export const cross_test = defineFunction({
  summary: 'Call another function with a list of arguments.',
  args: { func: scalarText, args: list.default(() => []) },
  effect: 'changes-host',
  run: ({ func, args }, context) => invoke(context, func, args),
});

export const random_hash = defineFunction({
  summary: 'A random hash.',
  args: { size: noEffect, hash_type: scalarText.optional() },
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
  summary: 'A Fibonacci number, and the seconds that it took.',
  args: {
    num: whole.refine((n) => n >= 0 && n <= MAX_FIBONACCI, `expected 0 to ${MAX_FIBONACCI}`),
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
  summary: 'The Collatz sequence from a number, and the seconds that it took.',
  args: { start: whole.refine((n) => n > 0, 'expected a number above 0') },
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
  summary: "Salt's name for the provider of a module, such as `aptpkg` for `pkg`.",
  args: { module: scalarText },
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
