import {
  noEffect,
  unsupported as root,
  type Parameters,
} from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { isGlob, matchesGlob } from '@brine/common/text/glob.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../define/define-function.ts';
import { allServices, runningServices, servicesAtBoot } from '../host/services/listing.ts';
import { daemonReload, isBooted } from '../host/services/systemctl.ts';
import { startOptions, Unit, unitName as name, type Action } from '../host/services/unit.ts';
import { succeeded } from './succeeded.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Start, stop, enable and ask about systemd services and other units.',
  example: `
brine '*' service.status nginx
brine '*' service.restart nginx
brine '*' service.get_enabled`,
  guide: 'packages.md#services',
};

const runtime = flag
  .default(false)
  .describe(
    'Means the mask in `/run`, which lasts until the next boot, in place of the permanent one in `/etc`.',
  );

function question(
  summary: string,
  answer: (unit: Unit) => Promise<Value>,
  more: Parameters = {},
): FunctionDefinition {
  return defineFunction({
    summary,
    args: { name, ...more },
    effect: 'reads-host',
    run: (args, context) => answer(new Unit(context, args.name)),
  });
}

export const available = question(
  'Whether there is such a service.',
  async (unit) => (await unit.status()).available,
);
export const missing = question(
  'Whether there is no such service.',
  async (unit) => !(await unit.status()).available,
);
export const enabled = question(
  'Whether a service starts at boot.',
  (unit) => unit.startsAtBoot(),
  { root },
);
export const disabled = question(
  'Whether a service does not start at boot.',
  async (unit) => !(await unit.startsAtBoot()),
  { root },
);

function showProperty(key: string, text: string): Value {
  if (['Before', 'After', 'Wants'].includes(key)) return text.split(' ').filter(Boolean);
  if (!text.startsWith('{')) return text;
  const fields = text
    .slice(1, -1)
    .split(' ; ')
    .map((field) => field.trim().split(/=(.*)/));
  return new Dict(fields.map(([field = '', value = '']) => [field, value]));
}

export const show = question(
  "A unit's properties, as `systemctl show` gives them, in a mapping.",
  async (unit) =>
    new Dict(Array.from(await unit.properties(), ([key, text]) => [key, showProperty(key, text)])),
  { root },
);

export const status = defineFunction({
  summary: 'Whether a service is running.',
  args: {
    name: name.describe(
      'The systemd unit, such as `nginx`. A glob gives a mapping, with the answer for each unit that it matches.',
    ),
    sig: noEffect,
  },
  differences: [
    "It never runs `systemctl daemon-reload`. Salt does, if the unit's files have changed.",
  ],
  effect: 'reads-host',
  async run(args, context) {
    const isRunning = async (each: string): Promise<boolean> =>
      (await new Unit(context, each).status()).running;
    if (!isGlob(args.name)) return isRunning(args.name);
    const found = new Dict();
    for (const each of allServices())
      if (matchesGlob(args.name, each)) found.set(each, await isRunning(each));
    return found;
  },
});

export const masked = defineFunction({
  summary: 'Whether a service is masked, so that nothing can start it.',
  args: { name, runtime, root },
  effect: 'reads-host',
  run: (args, context) => new Unit(context, args.name).isMasked(args.runtime),
});

export const offline = defineFunction({
  summary: 'Whether systemd is not running, as in an image that is being built.',
  args: {},
  effect: 'reads-host',
  run: () => !isBooted(),
});

function listing(
  summary: string,
  list: (context: Context) => string[] | Promise<string[]>,
): FunctionDefinition {
  return defineFunction({
    summary,
    args: { root },
    effect: 'reads-host',
    run: (_, context) => list(context),
  });
}

export const get_all = listing('The names of all services and other units.', allServices);
export const get_running = listing('The units that are running.', runningServices);
export const get_enabled = listing('The units that start at boot.', (context) =>
  servicesAtBoot(context, 'enabled'),
);
export const get_disabled = listing('The units that could start at boot, but do not.', (context) =>
  servicesAtBoot(context, 'disabled'),
);
export const get_static = listing('The units that only other units start.', (context) =>
  servicesAtBoot(context, 'static'),
);

function action(verb: Action, summary: string): FunctionDefinition {
  return defineFunction({
    summary,
    args: { name, ...startOptions, root },
    effect: 'changes-host',
    async run(args, context) {
      const acting = new Unit(context, args.name).act(verb, args);
      // Salt's callers expect False from these two, and an error from the others.
      if (verb === 'stop' || verb === 'disable') return succeeded(context, acting);
      await acting;
      return true;
    },
  });
}

export const start = action('start', 'Start a service.');
export const stop = action('stop', 'Stop a service. Returns False if that fails, and logs why.');
export const restart = action('restart', 'Restart a service.');
export const reload = action('reload', 'Have a service read its configuration again.');
export const force_reload = action(
  'force-reload',
  'Reload a running service, or restart it if it cannot reload.',
);
export const enable = action('enable', 'Have a service start at boot.');
export const disable = action(
  'disable',
  'Keep a service from starting at boot. Returns False if that fails, and logs why.',
);

function masking(wanted: boolean, summary: string): FunctionDefinition {
  return defineFunction({
    summary,
    args: { name, runtime, root },
    effect: 'changes-host',
    run: (args, context) =>
      new Unit(context, args.name).setMasked(wanted, args.runtime).then(() => true),
  });
}

export const mask = masking(true, 'Mask a service, so that nothing can start it.');
export const unmask = masking(false, "Remove a service's mask, so that it can be started again.");

export const systemctl_reload = defineFunction({
  summary: 'Have systemd read all unit files again.',
  args: {},
  effect: 'changes-host',
  run: (_, context) => daemonReload(context).then(() => true),
});
