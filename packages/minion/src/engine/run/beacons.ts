// `beacon: True` on a state, which has a beacon watch what that state manages.
import { Dict, dict, truthy, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import type { LowState } from '../compile/low.ts';
import { failure, type StateResult } from './result.ts';

type Settings = (defaults: Record<string, Value>) => Dict;
type Options = Record<string, Value> & { beacon_module: string };

const mask = ['create', 'delete', 'modify'];

const ofPath =
  (defaults: Record<string, Value>) =>
  ({ name }: LowState, settings: Settings): Options => ({
    files: dict({ [name]: settings(defaults) }),
    interval: settings({ interval: 60 }).get('interval') ?? null,
    coalesce: settings({ coalesce: false }).get('coalesce') ?? null,
    beacon_module: 'inotify',
  });

function ofService({ name }: LowState, settings: Settings): Options {
  const defaults = { onchangeonly: true, delay: 0, emitatstartup: false, uncleanshutdown: null };
  return {
    services: dict({ [name]: settings(defaults) }),
    interval: settings({ interval: 60 }).get('interval') ?? null,
    beacon_module: 'service',
  };
}

function ofPackages({ name, args }: LowState, settings: Settings): Options {
  const wanted = [args.get('pkgs') ?? name].flat();
  return {
    pkgs: wanted.flatMap((each) => (each instanceof Dict ? [...each.keys()] : [each])),
    interval: settings({ interval: 60 }).get('interval') ?? null,
    beacon_module: 'pkg',
  };
}

const OPTIONS = new Map([
  ['file.managed', ofPath({ mask })],
  ['file.directory', ofPath({ mask, auto_add: true, recurse: true, exclude: [] })],
  ['service.running', ofService],
  ['service.dead', ofService],
  ['pkg.installed', ofPackages],
  ['pkg.removed', ofPackages],
]);

/** The state that sets the beacon up, or the result to give in its place. */
export interface BeaconStep {
  readonly state: LowState;
  /** What the result is listed as. */
  readonly shown: LowState;
  readonly verdict?: StateResult;
}

/** For a state that has the argument `beacon`. */
export async function beaconStep(
  of: LowState,
  { states }: Context,
): Promise<BeaconStep | undefined> {
  const { module, fun, name, args } = of;
  const shown = { ...of, id: `beacon_${of.id}`, fun: 'mod_beacon', warnings: [] };
  if (await states.get(`${module}.mod_beacon`))
    return { shown, state: { ...shown, args: new Dict(args).set('sfun', fun) } };
  const optionsOf = OPTIONS.get(`${module}.${fun}`);
  const instead = (verdict: StateResult): BeaconStep => ({ shown, state: shown, verdict });
  if (!truthy(args.get('beacon') ?? null))
    return optionsOf && instead({ ...failure('Not adding beacon.'), result: true });
  if (!optionsOf)
    return instead(failure(`${module}.${fun} does not work with the beacon state function`));
  const given = args.get('beacon_data') ?? new Dict();
  if (!(given instanceof Dict)) return instead(failure('beacon_data: expected a mapping'));
  const options = optionsOf(
    of,
    (defaults) =>
      new Dict(Object.entries(defaults).map(([key, value]) => [key, given.get(key) ?? value])),
  );
  const beacon = `beacon_${options.beacon_module}_${name}`;
  const quiet = { disable_during_state_run: given.get('disable_during_state_run') };
  const own = { name: beacon, args: dict({ name: beacon, ...options, ...quiet }) };
  return { shown, state: { ...shown, ...own, module: 'beacon', fun: 'present' } };
}
