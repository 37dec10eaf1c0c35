import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { parseSaltUrl } from '@brine/common/trees/salt-url.ts';
import type { TreeFile } from '@brine/common/trees/tree.ts';
import { flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { dict, type Dict, type Value } from '@brine/common/values/value.ts';
import { defineState, unchanged, type Plan, type StateContext } from '../../define/define-state.ts';
import type { Body } from '../../host/files/content.ts';
import { hasDigest } from '../../host/files/digest.ts';
import { Wanted, type Ownership } from '../../host/files/owner.ts';
import {
  anyPath,
  modeOrKeep,
  optionalMode,
  windowsParameters,
} from '../../host/files/parameters.ts';
import { isFile, modeText, statusOf } from '../../host/files/status.ts';
import { isRemote } from '../../host/network/web-address.ts';
import { unlessBlank } from '../../host/parameters.ts';
import { chooseSource, sourceParameters, thenRelease } from '../../sources/choose.ts';
import { refuseOwnTemplate, renderFile } from '../../sources/template.ts';
import { verifyContent } from '../../sources/verify.ts';
import { accumulatorVariable } from './accumulated.ts';
import { planAttributes } from './attributes.ts';
import { contentsAsBytes, contentsParameters, findContents } from './contents.ts';
import {
  attributeParameters,
  ownerOf,
  ownerParameters,
  requireAbsolute,
  strayArguments,
  templateParameters,
  templateVariables,
  writeParameters,
} from './parameters.ts';
import { planWholeFile, type WholeFile } from './whole-file.ts';

const parameters = {
  name: anyPath.describe('The absolute path of the file.'),
  ...sourceParameters,
  ...contentsParameters,
  ...templateParameters,
  ...ownerParameters,
  ...writeParameters,
  mode: modeOrKeep.describe(
    "The mode that the file should have, such as `'0644'`. `keep` takes the mode of a `salt://` or local source. Without it, an existing file keeps its mode.",
  ),
  dir_mode: optionalMode.describe(
    'The mode of the folders that `makedirs` creates. Without it, they get `mode`, with `x` added wherever it grants anything.',
  ),
  replace: flag
    .default(true)
    .describe(
      'With False, an existing file keeps its content, and only its owner and mode are managed.',
    ),
  create: flag
    .default(true)
    .describe('With False, a missing file is left missing, and the state succeeds.'),
  follow_symlinks: flag
    .default(true)
    .describe(
      'If `name` is a symbolic link, write to the file that it leads to. With False, the link is replaced by a file.',
    ),
  new_file_diff: flag
    .default(false)
    .describe('Show the content of a new file as a diff, in place of the words `New file`.'),
  ignore_ordering: flag
    .default(false)
    .describe(
      'If only the order of lines changes, write the file but do not trigger `watch` or `onchanges`.',
    ),
  ignore_whitespace: flag
    .default(false)
    .describe(
      'Like `ignore_ordering`, but also overlook white space at the start and end of lines.',
    ),
  ignore_comment_characters: unlessBlank(oneOrMany(scalarText)).describe(
    'Like `ignore_ordering`, but also overlook comments that start with one of these marks, such as `#`.',
  ),
  ...attributeParameters,
  ...windowsParameters,
  template: templateParameters.template.describe(
    'Render the source or the inline content as a template, with `jinja` or `py`.',
  ),
};

type Managed = Arguments<typeof parameters>;

/** What the template of a managed file knows of that file. */
export function ownVariables(
  name: string,
  source: string,
  { user, group, mode, attrs }: Ownership & Pick<Managed, 'attrs'>,
  context: StateContext,
): Dict {
  return dict({
    name,
    source,
    user: user ?? null,
    group: group ?? null,
    mode: mode === undefined ? null : modeText(mode),
    attrs: attrs ?? null,
    accumulator: accumulatorVariable(name, context),
  });
}

async function bodyOf(
  fetched: TreeFile,
  address: string,
  args: Managed,
  ownership: Ownership,
  context: StateContext,
): Promise<Body> {
  const { name, template } = args;
  if (!template) return fetched;
  const own = ownVariables(name, address, { ...ownership, attrs: args.attrs }, context);
  const variables = templateVariables(args, strayArguments(context, parameters), own);
  return renderFile(context, fetched, { template, variables });
}

async function planFromSource(
  args: Managed,
  file: WholeFile,
  context: StateContext,
): Promise<Plan> {
  const { name, template } = args;
  const source = await chooseSource(context, args, name);
  const { address, digest } = source;
  const remote = isRemote(address);
  const isComparable = remote && !template && args.follow_symlinks;
  if (isComparable && digest && isFile(name) && hasDigest(name, digest)) {
    await verifyContent(context, args, { path: name }, name);
    return planWholeFile(file, context);
  }
  const fetched = await source.fetch();
  if (template) refuseOwnTemplate(fetched, name, args.follow_symlinks);
  const body = await bodyOf(fetched, address, args, file.wanted.given, context);
  const wanted = args.mode === 'keep' && !remote ? file.wanted.withMode(fetched.mode) : file.wanted;
  const plan = planWholeFile({ ...file, body, wanted, fromSource: true }, context);
  return thenRelease(plan, source);
}

const isInline = (args: Managed): boolean =>
  (args.contents ?? args.contents_pillar ?? args.contents_grains) !== undefined;

/** The plan for the file's content, owner and mode. */
async function planContent(args: Managed, contents: Value, context: StateContext): Promise<Plan> {
  const { name, template, mode } = args;
  const hasSource = args.source !== undefined;
  const wanted = await Wanted.of({ ...ownerOf(args), mode: mode === 'keep' ? undefined : mode });
  const hides = template && context.config.obfuscate_templates;
  const file = { ...args, ...(hides && { show_changes: false }), wanted, body: undefined };
  if (!args.replace || !(hasSource || isInline(args))) {
    const plan = statusOf(name) && planWholeFile(file, context);
    if (plan?.kind === 'settled' && plan.result) {
      return unchanged(
        `File ${name} exists with proper permissions. No changes made.`,
        `File ${name} not updated`,
      );
    }
    if (plan) return plan;
  }
  if (hasSource) return planFromSource(args, file, context);
  if (contents === null) return planWholeFile(file, context);
  const gathered = dict({ accumulator: accumulatorVariable(name, context) });
  const templating = template
    ? { template, variables: templateVariables(args, gathered) }
    : undefined;
  const body = await contentsAsBytes(contents, args, context, templating);
  if (args.source_hash_sig) throw new BrineError('source_hash_sig needs a source');
  await verifyContent(context, args, body, 'the contents');
  return planWholeFile({ ...file, body }, context);
}

/** Turns off verification, which needs the host's keys and files, for `state.check`. */
const UNVERIFIED = {
  source_hash: undefined,
  signature: false,
  source_hash_sig: false,
  signed_by_any: undefined,
  signed_by_all: undefined,
};

export const managed = defineState({
  summary: 'Keep the content, owner and mode of a file, from a source, a template or inline text.',
  args: parameters,
  differences: [
    "If `name` is a dangling link, the link's target is written. Salt reports success and writes nothing.",
    'A container that has the file mounted sees the new content. With Salt, it keeps the old file.',
    'Any `backup` keeps a copy on the minion. Salt keeps none unless it is `minion` or `both`.',
    'With `attrs`, a file that is immutable or append-only is unlocked for the change. Salt fails to change it.',
    '`show_diff: False` hides the diff. Salt ignores it.',
    "A mapping as `contents` or `contents_pillar` is written as `{'key': 'value'}`. Salt writes `OrderedDict([...])`.",
  ],
  async check(args, context) {
    await findContents(args, context);
    const addresses = [args.source ?? []].flat().map(({ address }) => address);
    if (!args.template || addresses.length === 0 || !addresses.every(parseSaltUrl)) return;
    const source = await chooseSource(context, { ...args, ...UNVERIFIED });
    const ownership = { ...ownerOf(args), mode: args.mode === 'keep' ? undefined : args.mode };
    await bodyOf(await source.fetch(), source.address, args, ownership, context);
  },
  async plan(args, context) {
    const { name, mode } = args;
    const hasSource = args.source !== undefined;
    if (isInline(args) && (hasSource || mode === 'keep')) {
      throw new BrineError(
        `${hasSource ? "'source'" : 'Mode preservation'} cannot be used in combination with 'contents', 'contents_pillar', or 'contents_grains'`,
      );
    }
    const contents = await findContents(args, context);
    if (!args.create && !isFile(name)) {
      return unchanged(`File ${name} is not present and is not set for creation`);
    }
    requireAbsolute(name);
    return planAttributes(await planContent(args, contents, context), args, context);
  },
});
