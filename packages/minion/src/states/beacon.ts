import { BrineError } from '@brine/common/errors/error.ts';
import { otherKeywords } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { flag } from '@brine/common/values/schemas.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { flattened, isEnabled, readEntry } from '../define/beacons/entry.ts';
import { isBuiltInBeacon } from '../define/beacons/options.ts';
import { writtenBeacons } from '../define/beacons/written.ts';
import { change, defineState, unchanged } from '../define/define-state.ts';
import type { Plan, StateContext, StateDefinition } from '../define/define-state.ts';
import {
  changeBeacon,
  isSame,
  NO_DAEMON,
  overruled,
  saveBeacons,
  tellDaemon,
  viewBeacons,
  type View,
} from '../functions/beacons/client.ts';
import {
  beaconName,
  changesOf,
  refusePillars,
  switched,
  validate,
} from '../functions/beacons/edits.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Beacons, with which a minion watches its host and sends events.',
  example: `
memusage:
  beacon.present:
    - save: True
    - percent: 90%
    - interval: 60`,
  guide: 'beacons.md',
  differences: [
    'A state reports each change that it makes, and a dry run that finds one has the result None. Salt reports only a modification, and a dry run has the result True.',
    'With `save: True`, a state also works while no daemon is running.',
  ],
};

const save = flag
  .default(false)
  .describe('Also does `beacons.save`, so that the change outlasts a restart of the minion.');

/** What is to become of a beacon. Without `changes`, the daemon has it that way already. */
interface Edit {
  readonly name: string;
  /** Null for no beacon. */
  readonly items: Value;
  readonly changes?: Dict;
  readonly did: string;
  readonly would?: string;
}

function planned(context: StateContext, view: View, edit: Edit, saves: boolean): Plan {
  const { name, items, changes } = edit;
  const isPillars = !changes && items !== null && !view.local.has(name);
  const isUnsaved = saves && !isPillars && !isSame(writtenBeacons(context.config).get(name), items);
  const did = edit.did + (saves ? `\nBeacon ${name} saved` : '');
  const would = (edit.would ?? edit.did) + (saves ? `\nBeacon ${name} would be saved` : '');
  if (!changes && !isUnsaved) return unchanged(did, would);
  return change(changes ?? dict({ [name]: 'saved' }), { would, did }, async () => {
    if (!(await tellDaemon(context, name, items)) && !saves) throw new BrineError(NO_DAEMON);
    if (!saves) return;
    const local = new Dict(view.local).set(name, items);
    if (items === null) local.delete(name);
    if ((await saveBeacons(context, local)).includes(name)) context.warn(overruled([name]));
  });
}

const asItems = (options: Dict): Dict[] => Array.from(options, (pair) => new Dict([pair]));

export const present = defineState({
  summary:
    'Keep a beacon running, with exactly these options. It cannot change a beacon that pillar sets.',
  args: {
    name: beaconName,
    save,
    options: otherKeywords.describe("The beacon's options, such as `interval` and `files`."),
  },
  async check({ name, options }, context) {
    // A module of the tree may need what an earlier state installs.
    const items = asItems(options);
    if (isBuiltInBeacon(readEntry(name, items).module))
      await validate(context, name, items, 'adding');
  },
  async plan({ name, save: saves, options }, context) {
    const view = await viewBeacons(context);
    const [before, items] = [view.all.get(name), asItems(options)];
    const plan = (edit: Omit<Edit, 'name' | 'items'>): Plan =>
      planned(context, view, { name, items, ...edit }, saves);
    if (isSame(before, items)) return plan({ did: `Job ${name} in correct state` });
    refusePillars(view, name, 'modify');
    const doing = before === undefined ? 'adding' : 'modifying';
    for (const warning of await validate(context, name, items, doing)) context.warn(warning);
    if (before === undefined) {
      const [would, did] = [`Beacon: ${name} would be added.`, `Adding ${name} to beacons`];
      return plan({ changes: dict({ [name]: 'added' }), would, did });
    }
    const [would, did] = [`Beacon: ${name} would be modified.`, `Modifying ${name} in beacons`];
    return plan({ changes: changesOf(before, items), would, did });
  },
});

export const absent = defineState({
  summary: 'Keep a beacon off the minion. It fails for a beacon that pillar sets.',
  args: { name: beaconName, save },
  async plan({ name, save: saves }, context) {
    const view = await viewBeacons(context);
    refusePillars(view, name, 'delete');
    const edit = view.all.has(name)
      ? {
          changes: dict({ [name]: 'removed' }),
          would: `Beacon: ${name} would be deleted.`,
          did: `Removed ${name} from beacons`,
        }
      : { did: `${name} not configured in beacons` };
    return planned(context, view, { name, items: null, ...edit }, saves);
  },
});

const switching = (on: boolean, state: string): StateDefinition =>
  defineState({
    summary: `Keep a beacon ${state}, until the minion restarts. If there is no such beacon, it succeeds and changes nothing.`,
    args: { name: beaconName },
    async plan({ name }, context) {
      const view = await viewBeacons(context);
      const before = view.all.get(name);
      if (before === undefined)
        return unchanged(on ? `${name} not a configured beacon` : `Job ${name} is not configured.`);
      const did = on ? `Enabled ${name} from beacons` : `Disabled beacon ${name}.`;
      if (isEnabled(flattened(before)) === on) return unchanged(did);
      const items = switched(view, name, on);
      const comments = { would: `Beacon ${name} would be ${state}.`, did };
      return change(dict({ [name]: state }), comments, () => changeBeacon(context, name, items));
    },
  });

export const enabled = switching(true, 'enabled');
export const disabled = switching(false, 'disabled');
