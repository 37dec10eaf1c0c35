import { join } from 'node:path';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { otherKeywords } from '@brine/common/registry/bind-arguments.ts';
import { equals } from '@brine/common/values/compare.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, fields, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { invoke } from '../../define/call.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction, type Outcome } from '../../define/define-function.ts';
import { maskedRun } from '../../engine/mask.ts';
import { isDry, REQUEST } from '../../engine/request.ts';
import { StoredMapping } from '../../host/stored-mapping.ts';

const requestsOf = ({ config }: Context): StoredMapping =>
  new StoredMapping(join(config.data_dir, 'values', 'state-requests'));

const storedRequest = fields(z.object({ mods: anyValue, kwargs: mapping }));
const dryness = z.object({ test: REQUEST.test, pillar: REQUEST.pillar, mock: REQUEST.mock });

const name = scalarText.default('default').describe('The name of the request.');

/** A run that was refused gives a list of reasons in place of results. */
const tookPlace = ({ value }: Outcome): boolean => value instanceof Dict;

export const request = defineFunction({
  summary:
    'Do a dry run of `state.apply`, and keep the call on the minion, so that someone can review it and then apply it with `state.run_request`.',
  args: {
    mods: takes(
      'text or a list',
      anyValue
        .default(null)
        .describe('The SLS files to apply, such as `web,db.schema`. Without any, the highstate.'),
    ),
    name,
    kwargs: otherKeywords.describe('Other arguments of `state.apply`, such as `pillar`.'),
  },
  differences: ['A request whose states do not compile is not kept. Salt keeps it.'],
  effect: 'changes-host',
  heavy: true,
  output: 'highstate',
  async run(args, context) {
    const kwargs = new Dict(args.kwargs).set('test', true);
    // The master may read the result later, even if brine-call makes it.
    const reportsToMaster = context.reportsToMaster || context.master !== undefined;
    const given = args.mods === null ? [] : [args.mods];
    const outcome = await invoke({ ...context, reportsToMaster }, 'state.apply', given, kwargs);
    if (!tookPlace(outcome)) return outcome;
    const kept = dict({ test_run: maskedRun(deepCopy(outcome.value)), mods: args.mods, kwargs });
    await requestsOf(context).update((all) => all.set(args.name, kept));
    return outcome;
  },
});

export const check_request = defineFunction({
  summary:
    'Return the requests that `state.request` has kept, by name. Each has its arguments, and the result of its dry run as `test_run`.',
  args: { name: scalarText.optional().describe('Return only the request of this name.') },
  effect: 'reads-host',
  run(args, context) {
    const all = requestsOf(context).read();
    if (args.name === undefined || all.size === 0) return all;
    const found = all.get(args.name);
    if (found === undefined) throw new BrineError(`there is no request '${args.name}'`);
    return found;
  },
});

export const clear_request = defineFunction({
  summary:
    'Drop the requests that `state.request` has kept. It returns False if there are some, but none of that name.',
  args: { name: scalarText.optional().describe('Drop only the request of this name.') },
  effect: 'changes-host',
  async run({ name: only }, context) {
    const requests = requestsOf(context);
    if (only !== undefined) return requests.update((all) => all.size === 0 || all.delete(only));
    await requests.replace(new Dict());
    return true;
  },
});

export const run_request = defineFunction({
  summary:
    'Apply a request that `state.request` has kept, and drop it. The states are rendered anew, from the tree and pillar as they are now. With no such request, it returns an empty mapping.',
  args: {
    name,
    kwargs: otherKeywords.describe("Arguments of `state.apply` that replace the request's."),
  },
  differences: [
    'It drops only this request, and only after a real run. Salt drops all requests, even if the run was refused.',
    '`test=True` makes the run dry. Salt ignores it, and the run is real.',
  ],
  effect: 'changes-host',
  heavy: true,
  output: 'highstate',
  async run(args, context) {
    const requests = requestsOf(context);
    const kept = requests.read().get(args.name);
    if (kept === undefined) {
      context.log.warn(`there is no request '${args.name}', so nothing is applied`);
      return new Dict();
    }
    const { mods, kwargs: asked } = storedRequest.parse(kept);
    const kwargs = new Dict([...[...asked].filter(([key]) => key !== 'test'), ...args.kwargs]);
    const outcome = await invoke(context, 'state.apply', mods === null ? [] : [mods], kwargs);
    if (!tookPlace(outcome)) return outcome;
    const lenient = { ...context, pillar: context.pillar.evenIfBroken() };
    const how = dryness.parse(Object.fromEntries(kwargs));
    if (how.mock || (await isDry(lenient, how))) return outcome;
    // A request of this name that was made during the run has yet to be applied.
    await requests.update(
      (all) => equals(all.get(args.name) ?? null, kept) && all.delete(args.name),
    );
    return outcome;
  },
});
