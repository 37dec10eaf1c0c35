import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import { noEffect, unsupported } from '@brine/common/registry/bind-arguments.ts';
import { isGlob } from '@brine/common/text/glob.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import {
  change,
  defineState,
  unchanged,
  type Plan,
  type StateDefinition,
} from '../../define/define-state.ts';
import { requireSystemctl } from '../../host/services/systemctl.ts';
import { startOptions, Unit, unitName, type StartOptions } from '../../host/services/unit.ts';

export const serviceName = unitName
  .refine((name) => !isGlob(name), 'expected one service, not a glob')
  .describe(
    'The systemd unit, such as `nginx` or `fstrim.timer`. A name without a type means a `.service`.',
  );

const notAvailable = (name: string): string => `The named service ${name} is not available`;

/** For a unit that is not there. In a dry run, an earlier state may be about to install it. */
export function planAbsent(name: string, outcome: 'started' | 'stopped' | 'enabled'): Plan {
  requireSystemctl();
  const would = `Service ${name} not present; if created in this state run, it would have been ${outcome}`;
  return change(new Dict(), { would, did: notAvailable(name) }, () => ({
    result: outcome === 'stopped',
  }));
}

/** Plans enabling or disabling a unit. `condition` ends the comments, as in "and is dead". */
export async function planBoot(
  unit: Unit,
  enable: boolean,
  options: StartOptions,
  condition = 'in the desired state',
): Promise<Plan> {
  const { name } = unit;
  const verb = enable ? 'enable' : 'disable';
  const state = await unit.bootState();
  if (state === `${verb}d` || (enable && state === 'fixed'))
    return unchanged(`Service ${name} is already ${verb}d, and is ${condition}`);
  if (state === 'fixed')
    return unchanged(`Service ${name} has no links to disable, and is ${condition}`);
  const comments = {
    would: `Service ${name} set to be ${verb}d`,
    did: `Service ${name} has been ${verb}d, and is ${condition}`,
  };
  return change(new Dict(), comments, async () => {
    const fault = await failureOf(unit.act(verb, options));
    const after = await unit.bootState();
    if (!fault && [`${verb}d`, 'fixed'].includes(after))
      return { changes: new Dict([[name, true]]) };
    const detail = fault ? `. Additional information follows:\n\n${fault}` : '';
    throw new BrineError(
      `Failed when setting service ${name} to ${enable ? '' : 'not '}start at boot${detail}`,
    );
  });
}

const bootParameters = {
  name: serviceName,
  ...startOptions,
  enable: noEffect,
  skip_verify: noEffect,
  root: unsupported,
};

export const enabled = defineState({
  summary: 'Keep a service set to start at boot. It does not start the service now.',
  args: bootParameters,
  differences: ['A `watch` on this state acts as `require`. In Salt the state fails.'],
  async plan(args, context) {
    const unit = new Unit(context, args.name);
    return (await unit.status()).available
      ? planBoot(unit, true, args)
      : planAbsent(args.name, 'enabled');
  },
});

export const disabled = defineState({
  summary: 'Keep a service from starting at boot. It does not stop the service now.',
  args: {
    ...bootParameters,
    no_block: startOptions.no_block.describe('Ignored by this state.'),
    unmask: startOptions.unmask.describe('Ignored by this state.'),
    unmask_runtime: startOptions.unmask_runtime.describe('Ignored by this state.'),
  },
  differences: ['A `watch` on this state acts as `require`. In Salt the state fails.'],
  async plan({ name }, context) {
    const unit = new Unit(context, name);
    return (await unit.status()).available
      ? planBoot(unit, false, {})
      : unchanged(notAvailable(name));
  },
});

export function planMask(unit: Unit, wanted: boolean, runtime: boolean): Plan {
  const scope = runtime ? 'runtime ' : '';
  const [subject, state] = [`Service ${unit.name}`, `${scope}${wanted ? '' : 'un'}masked`];
  if (unit.isMasked(runtime) === wanted)
    return unchanged(`${subject} ${wanted ? 'is' : 'was'} already ${state}`);
  const changes = new Dict([[`${scope}masked`, dict({ old: !wanted, new: wanted })]]);
  const comments = { would: `${subject} would be ${state}`, did: `${subject} was ${state}` };
  return change(changes, comments, () => unit.setMasked(wanted, runtime));
}

function masking(wanted: boolean, summary: string): StateDefinition {
  return defineState({
    summary,
    args: {
      name: serviceName,
      runtime: flag
        .default(false)
        .describe(
          'Manages the mask in `/run`, which lasts until the next boot, in place of the permanent one in `/etc`.',
        ),
      root: unsupported,
    },
    plan: ({ name, runtime }, context) => planMask(new Unit(context, name), wanted, runtime),
  });
}

export const masked = masking(
  true,
  'Keep a service masked, so that nothing can start it. It does not stop one that is running.',
);
export const unmasked = masking(false, 'Keep a service unmasked, so that it can be started.');
