import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { failureOf } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { flag, numeric } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import {
  change,
  defineState,
  unchanged,
  type Applied,
  type Plan,
  type StateContext,
  type StateDefinition,
} from '../../define/define-state.ts';
import { noPaths } from '../../define/locks.ts';
import { triState } from '../../host/parameters.ts';
import { isBooted, requireSystemctl } from '../../host/services/systemctl.ts';
import { startOptions, Unit, type Action } from '../../host/services/unit.ts';
import { planAbsent, planBoot, planMask, serviceName } from './boot.ts';

const parameters = {
  name: serviceName,
  enable: triState.describe(
    'True also makes the service start at boot, and False stops it from doing so. Unless given, that is left as it is.',
  ),
  init_delay: numeric
    .pipe(z.number().nonnegative())
    .optional()
    .describe(
      'The seconds to wait after starting, stopping or reloading the service, before checking its status.',
    ),
  reload: flag
    .optional()
    .describe(
      'When a watched state changes, reloads the service in place of restarting it. `service.dead` ignores it.',
    ),
  force: flag
    .optional()
    .describe(
      'With `reload`, restarts a service that cannot reload, as `systemctl force-reload` does.',
    ),
  ...startOptions,
  enabled: takes(
    'nothing',
    z
      .undefined("there is no such option; did you mean 'enable'?")
      .describe('Always an error, to catch a misspelling of `enable`.'),
  ),
  // systemd knows whether a service runs, and a watch restarts it unless `reload` is set.
  sig: noEffect,
  restart: noEffect,
  full_restart: noEffect,
  root: unsupported,
};
type Args = Arguments<typeof parameters>;

const WORDS = {
  running: { action: 'start', absent: 'started', would: 'is set to start', goal: 'start' },
  dead: { action: 'stop', absent: 'stopped', would: 'is set to be killed', goal: 'die' },
} as const;
type Condition = keyof typeof WORDS;

const WATCH_WORDS: Partial<Record<Action, string>> = {
  stop: 'stopped',
  'force-reload': 'forcefully reloaded',
};

function offline({ log }: StateContext): Plan {
  requireSystemctl();
  warnOnce(log, 'systemd is not running, so no service is started or stopped');
  return unchanged('Running in OFFLINE mode. Nothing to do');
}

async function act(
  unit: Unit,
  action: Action,
  args: Args,
  { signal }: StateContext,
): Promise<void> {
  await unit.act(action, args);
  if (args.init_delay) await sleep(args.init_delay * 1000, undefined, { signal });
}

/** Starts or stops the unit, and then applies `enable`. */
async function startOrStop(
  unit: Unit,
  wanted: Condition,
  args: Args,
  context: StateContext,
): Promise<Applied> {
  const { name, enable, init_delay } = args;
  const { action, goal } = WORDS[wanted];
  await act(unit, action, args, context);
  const { running } = await unit.status();
  const result = running === (wanted === 'running') || Boolean(args.no_block);
  const changes = new Dict(result ? [[name, wanted === 'running']] : []);
  let comment = wanted === 'running' ? `Started service ${name}` : `Service ${name} was killed`;
  if (enable !== undefined) {
    const boot = await planBoot(unit, enable, {}, running ? 'running' : 'dead');
    const fault =
      boot.kind === 'change' ? await failureOf(Promise.resolve(boot.apply())) : undefined;
    if (fault) return { result: false, changes, comment: fault };
    if (boot.kind === 'change') changes.set(name, true);
    comment = boot.kind === 'change' ? boot.did : boot.comment;
  }
  if (!result) comment = `Service ${name} failed to ${goal}`;
  if (init_delay && wanted === 'running') comment += `\nDelayed return for ${init_delay} seconds`;
  return { result, changes, comment };
}

/** Without a running systemd, as in an image build, only `enable` can be applied. */
async function planOffline(args: Args, context: StateContext): Promise<Plan> {
  const [idle, unit] = [offline(context), new Unit(context, args.name)];
  if (args.enable === undefined || !(await unit.status()).available) return idle;
  const boot = await planBoot(unit, args.enable, args, 'not started, as systemd is not running');
  return boot.kind === 'change' ? boot : idle;
}

/** What is left to do for a unit that is already running, or dead, as wanted. */
async function planUpkeep(
  unit: Unit,
  wanted: Condition,
  stale: boolean,
  args: Args,
): Promise<Plan> {
  const comment = `The service ${unit.name} is already ${wanted}`;
  const boot = args.enable === undefined ? undefined : await planBoot(unit, args.enable, args);
  if (boot?.kind === 'change') return boot;
  const masks = [args.unmask && unit.isMasked(false), args.unmask_runtime && unit.isMasked(true)];
  if (masks.some(Boolean)) return planMask(unit, false, !masks[0]);
  if (!stale) return unchanged(comment);
  // A `daemon-reload` is not reported as a change.
  const predict = (): Applied => ({ result: true });
  return change(new Dict(), { would: comment, did: comment, predict }, () => unit.reloadIfStale());
}

function lifeCycle(wanted: Condition, summary: string): StateDefinition {
  return defineState({
    summary,
    args: parameters,
    locks: noPaths,
    async plan(args, context) {
      if (!isBooted()) return planOffline(args, context);
      const unit = new Unit(context, args.name);
      const { available, running, dead, stale } = await unit.status();
      if (!available) return planAbsent(args.name, WORDS[wanted].absent);
      if (wanted === 'running' ? running : dead) {
        const upkeep = await planUpkeep(unit, wanted, stale, args);
        return upkeep.kind === 'change' ? { ...upkeep, thenWatch: true } : upkeep;
      }
      const comments = { would: `Service ${args.name} ${WORDS[wanted].would}`, did: '' };
      return change(new Dict(), comments, () => startOrStop(unit, wanted, args, context));
    },
    async onWatch(args, context) {
      if (!isBooted()) return offline(context);
      const unit = new Unit(context, args.name);
      const { running } = await unit.status();
      if (wanted === 'dead' && !running) return unchanged('Service is already stopped');
      const again = args.reload ? (args.force ? 'force-reload' : 'reload') : 'restart';
      const action = wanted === 'running' && running ? again : WORDS[wanted].action;
      const done = WATCH_WORDS[action] ?? `${action}ed`;
      const comments = { would: `Service is set to be ${done}`, did: `Service ${done}` };
      return change(new Dict(), comments, async () => {
        await act(unit, action, args, context);
        const died = wanted === 'running' && !args.no_block && !(await unit.status()).running;
        const changes = new Dict([[args.name, !died]]);
        return died
          ? { result: false, changes, comment: `Service ${done}, but is not running` }
          : { changes };
      });
    },
  });
}

export const running: StateDefinition = {
  ...lifeCycle(
    'running',
    'Keep a service running. When a state that it watches changes, the service is restarted or reloaded.',
  ),
  differences: [
    'If the state enables a running service while a watched state has changed, it restarts the service too. Salt loses the restart.',
    'The state fails if the service is not running after a watch has restarted or reloaded it. Salt reports success.',
  ],
};
export const dead: StateDefinition = {
  ...lifeCycle('dead', 'Keep a service stopped. A service that does not exist counts as stopped.'),
  differences: [
    'A unit that is starting, or waiting to restart, is stopped. Salt reports it as already dead.',
  ],
};
