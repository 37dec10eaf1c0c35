import { BrineError } from '@brine/common/errors/error.ts';
import {
  noEffect,
  type Arguments,
  type Parameters,
} from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { anyValue, flag } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { dumpYaml } from '@brine/common/yaml/dump.ts';
import { askDaemon } from '../../client/daemon-service.ts';
import { ENABLED } from '../../define/beacons/entry.ts';
import { availableBeacons } from '../../define/beacons/faults.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';
import { answer, orRefusal } from '../schedule/answer.ts';
import {
  changeBeacon,
  isSame,
  NO_DAEMON,
  overruled,
  saveBeacons,
  savedFile,
  viewBeacons,
} from './client.ts';
import { beaconName, changesOf, refusePillars, switched, validate } from './edits.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'List and change the beacons of a minion, which watch its host and send events. A change lasts until the minion restarts, unless `beacons.save` follows it. The functions that change them report a failure as `result: False`.',
  example: `
brine web1 beacons.add memusage '[{percent: 90%}, {interval: 60}]'
brine web1 beacons.list
brine web1 beacons.save`,
  guide: 'beacons.md',
  differences: [
    'With no daemon running, `beacons.list` gives what a daemon would load, and a change fails at once. Salt waits 60 seconds.',
    'With `test=True`, a change is checked as it would be without. Salt does not check it.',
  ],
};

const return_yaml = flag.default(true).describe('Gives YAML text, under the key `beacons`.');
const test = flag.default(false).describe('Says what would be done, and changes nothing.');
const beacon_data = anyValue.describe(
  "The beacon's options, as a list of mappings: `[{percent: 90%}, {interval: 60}]`.",
);

const shown = (beacons: Value, asYaml: boolean): Value =>
  asYaml ? dumpYaml(dict({ beacons }), { flowStyle: false }) : beacons;

export const list = defineFunction({
  summary: "The minion's beacons, by name.",
  args: {
    return_yaml,
    include_pillar: flag.default(true).describe('Includes the beacons of pillar.'),
    include_opts: flag
      .default(true)
      .describe('Includes the beacons of the config, and those that were added since.'),
    timeout: noEffect,
  },
  effect: 'reads-host',
  async run(args, context) {
    const { local, pillar } = await viewBeacons(context);
    const chosen = [...(args.include_pillar ? pillar : []), ...(args.include_opts ? local : [])];
    return shown(new Dict(chosen), args.return_yaml);
  },
});

export const list_available = defineFunction({
  summary: 'The names of the beacon modules, built in and synced from the tree.',
  args: { return_yaml, timeout: noEffect },
  effect: 'reads-host',
  run: async (args, context) => shown(await availableBeacons(context), args.return_yaml),
});

function changing<P extends Parameters>(
  summary: string,
  args: P,
  run: (args: Arguments<P>, context: Context) => Promise<Dict>,
): FunctionDefinition {
  return defineFunction<P>({
    summary,
    args: { ...args, timeout: noEffect },
    effect: 'changes-host',
    changesMinion: true,
    run: (given, context) => orRefusal(() => run(given, context)),
  });
}

export const add = changing(
  'Start a new beacon. If the minion has one of that name, it succeeds and changes nothing.',
  { name: beaconName, beacon_data, test },
  async ({ name, beacon_data: items, test: isDry }, context) => {
    if ((await viewBeacons(context)).all.has(name))
      return answer(`Beacon ${name} is already configured.`);
    for (const warning of await validate(context, name, items, 'adding')) context.log.warn(warning);
    if (isDry) return answer(`Beacon: ${name} would be added.`);
    await changeBeacon(context, name, items);
    return answer(`Added beacon: ${name}.`);
  },
);

export const modify = changing(
  'Replace all the options of a beacon. If there is no such beacon, it succeeds and changes nothing.',
  { name: beaconName, beacon_data, test },
  async ({ name, beacon_data: items, test: isDry }, context) => {
    const view = await viewBeacons(context);
    const before = view.all.get(name);
    if (before === undefined) return answer(`Beacon ${name} is not configured.`);
    for (const warning of await validate(context, name, items, 'modifying'))
      context.log.warn(warning);
    if (isSame(before, items)) return answer(`Job ${name} in correct state`);
    refusePillars(view, name, 'modify');
    if (isDry) return answer(`Beacon: ${name} would be modified.`);
    await changeBeacon(context, name, items);
    return answer(`Modified beacon: ${name}.`, changesOf(before, items));
  },
);

const remove = changing(
  'Stop a beacon and remove it. It fails for a beacon of pillar.',
  { name: beaconName, test },
  async ({ name, test: isDry }, context) => {
    refusePillars(await viewBeacons(context), name, 'delete');
    if (isDry) return answer(`Beacon: ${name} would be deleted.`);
    await changeBeacon(context, name, null);
    return answer(`Deleted beacon: ${name}.`);
  },
);
export { remove as delete };

const switchingAll = (on: boolean, done: string): FunctionDefinition =>
  changing(
    on
      ? 'Undo `beacons.disable`.'
      : 'Stop all beacons, those of pillar too, and keep their options.',
    { test },
    async ({ test: isDry }, context) => {
      if (isDry) return answer(`Beacons would be ${done.toLowerCase()}.`);
      await changeBeacon(context, ENABLED, on);
      return answer(`${done} beacons on minion.`);
    },
  );
export const enable = switchingAll(true, 'Enabled');
export const disable = switchingAll(false, 'Disabled');

const switchingOne = (on: boolean, done: string): FunctionDefinition =>
  changing(
    `${on ? 'Start a beacon that was disabled' : 'Stop a beacon, and keep its options'}. It fails for a beacon of pillar.`,
    { name: beaconName, test },
    async ({ name, test: isDry }, context) => {
      const view = await viewBeacons(context);
      if (!view.all.has(name)) throw new BrineError(`Beacon ${name} is not currently configured.`);
      const items = switched(view, name, on);
      if (isDry) return answer(`Beacon ${name} would be ${done.toLowerCase()}.`);
      await changeBeacon(context, name, items);
      return answer(`${done} beacon ${name} on minion.`);
    },
  );
export const enable_beacon = switchingOne(true, 'Enabled');
export const disable_beacon = switchingOne(false, 'Disabled');

export const reset = changing(
  'Remove all beacons but those of pillar, and undo `beacons.disable`.',
  { test },
  async ({ test: isDry }, { config }) => {
    if (isDry) return answer('Beacons would be reset.');
    if ((await askDaemon(config, 'resetBeacons', null)) === undefined)
      throw new BrineError(NO_DAEMON);
    return answer('Beacon configuration reset.');
  },
);

export const save = changing(
  'Write all beacons but those of pillar to `minion.d/beacons.conf`, so that they outlast a restart.',
  { test },
  async ({ test: isDry }, context) => {
    if (isDry) return answer(`Beacons would be saved to ${savedFile(context)}.`);
    const differing = await saveBeacons(context, (await viewBeacons(context)).local);
    const caveat = differing.length > 0 ? ` ${overruled(differing)}` : '';
    return answer(`Beacons saved to ${savedFile(context)}.${caveat}`);
  },
);
