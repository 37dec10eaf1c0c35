import { existsSync } from 'node:fs';
import * as z from 'zod';
import { BrineError, failureOf } from '@brine/common/errors/error.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { fields, flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { change, defineState, unchanged, type StateContext } from '../../define/define-state.ts';
import { mountAt, mountHolding, optionsOf, type Mount } from '../../host/mounts/active.ts';
import { findDevice, isMountOf } from '../../host/mounts/devices.ts';
import { Fstab } from '../../host/mounts/fstab.ts';
import { attach, detach, makeMountPoint, reattach } from '../../host/mounts/operations.ts';
import { checkOptions, isCommonFlag, keyOf } from '../../host/mounts/options.ts';
import {
  deviceName,
  dumpNumber,
  fileSystem,
  fstabPath,
  matchOn,
  mountOptions,
  mountPoint,
  optionList,
  passNumber,
} from '../../host/mounts/parameters.ts';
import { optionalName } from '../../host/parameters.ts';
import { SettledOptions, type Applying } from './settled.ts';
import { entryStep, inSteps, type Step } from './steps.ts';

const parameters = {
  name: mountPoint,
  device: deviceName,
  fstype: fileSystem,
  mkmnt: flag
    .default(false)
    .describe('Creates the mount point if it is missing. Otherwise a missing one fails the mount.'),
  opts: mountOptions,
  dump: dumpNumber,
  pass_num: passNumber,
  config: fstabPath,
  persist: flag
    .default(true)
    .describe('Also keeps an entry in fstab, so that the mount returns at boot.'),
  mount: flag
    .default(true)
    .describe(
      'False mounts nothing, and manages only the fstab entry and, with `mkmnt`, the folder.',
    ),
  user: optionalName.describe(
    'The user who runs `mount` and `umount`, and who owns a mount point that `mkmnt` creates.',
  ),
  match_on: matchOn,
  device_name_regex: oneOrMany(scalarText)
    .default([])
    .describe(
      "Regular expressions for other names of the device. If one matches the start of the mounted device's name, that mount is not replaced.",
    ),
  extra_mount_invisible_options: takes(
    'list, or text with commas',
    optionList.default([]).describe('The same as `hidden_opts`, and added to it.'),
  ),
  extra_mount_invisible_keys: takes(
    'list, or text with commas',
    optionList.default([]).describe('The same as `hidden_opts`, and added to it.'),
  ),
  extra_mount_ignore_fs_keys: fields(z.record(z.string(), optionList))
    .default({})
    .describe('More `hidden_opts` for each type of file system, such as `{nfs: [timeo]}`.'),
  extra_mount_translate_options: fields(z.record(z.string(), scalarText))
    .default({})
    .describe('For an option in `opts`, how the kernel lists it, such as `{tcp: proto=tcp}`.'),
  hidden_opts: takes(
    'list, or text with commas',
    optionList
      .default([])
      .describe(
        "Options not to compare with the kernel's list, because it never shows them. Each is a whole option, or the key before its `=`.",
      ),
  ),
  bind_mount_copy_active_opts: flag
    .default(true)
    .describe(
      'When a bind mount is remounted, keeps the `nosuid`, `nodev` and `noexec` of the file system that it comes from.',
    ),
};
type Args = Arguments<typeof parameters>;

const ALREADY = 'Target was already mounted';
const MOUNTED = 'Target was successfully mounted';

/** Those of `options` that are in effect on a mount, or with `hold` false those that are not. */
async function optionsInEffect(
  hold: boolean,
  options: readonly string[],
  mount: Mount,
  args: Args,
): Promise<string[]> {
  const { fstype, extra_mount_translate_options: spellings } = args;
  const hidden = [
    ...args.hidden_opts,
    ...args.extra_mount_invisible_options,
    ...args.extra_mount_invisible_keys,
    ...(args.extra_mount_ignore_fs_keys[fstype] ?? []),
  ];
  const verdicts = await checkOptions(options, optionsOf(mount), { fstype, hidden, spellings });
  return [...verdicts].filter(([, holds]) => holds === hold).map(([option]) => option);
}

/** A bind mount starts with its source's options, and a remount would drop them. */
function inherited({ device, opts, bind_mount_copy_active_opts: copy }: Args): string[] {
  const source = copy && opts.some((option) => /^r?bind$/.test(option)) && mountHolding(device);
  return source ? optionsOf(source) : [];
}

/** The options in effect that the old fstab entry has, and the state no longer lists. */
async function dropped(args: Args, mount: Mount): Promise<string[]> {
  const old =
    args.persist && new Fstab(args.config).entries().findLast(({ name }) => name === args.name);
  const kept = [...args.opts, ...inherited(args), 'rw', 'relatime'].map(keyOf);
  const gone = (old ? old.opts : []).filter((option) => !kept.includes(keyOf(option)));
  return (await optionsInEffect(true, gone, mount, args)).filter((option) =>
    optionsOf(mount).includes(option),
  );
}

function remount(args: Args, mount: Mount, context: StateContext): Promise<void> {
  const limits = inherited(args).filter((option) => /^no(suid|dev|exec)$/.test(option));
  // The kernel keeps `noatime` unless it is told another way to keep access times.
  const resets = mount.flags.includes('noatime') && !args.opts.some((one) => one.endsWith('atime'));
  const opts = [...limits, ...args.opts, ...(resets ? ['relatime'] : [])];
  return reattach(context, { ...args, opts });
}

/** With `lazily`, a mount that is busy is detached all the same. */
async function replace(
  args: Args,
  mount: Mount,
  context: StateContext,
  lazily = false,
): Promise<void> {
  const { user } = args;
  await detach(context, mount, { user }).catch((error: unknown) => {
    if (!lazily || !(error instanceof BrineError)) throw error;
    context.warn(
      `${args.name} was unmounted lazily, so programs that use it keep the old mount: ${error.message}`,
    );
    return detach(context, mount, { user, lazy: true });
  });
  const fault = await failureOf(attach(context, args));
  if (fault)
    throw new BrineError(`${mount.source} was unmounted from ${args.name}, and then: ${fault}`);
}

/** A remount, unlike a mount, silently ignores options that it cannot change. */
function warnUnlisted(unlisted: readonly string[], { name }: Args, context: StateContext): void {
  context.warn(
    `The kernel does not list ${unlisted.join(',')} for ${name} after a remount. Unmount it once, or add what the kernel never lists to hidden_opts.`,
  );
}

/** After applying the options, records the mount if the kernel still does not list them all. */
async function settle(how: Applying, args: Args, context: StateContext): Promise<void> {
  const mount = mountAt(args.name);
  const unlisted = mount ? await optionsInEffect(false, args.opts, mount, args) : [];
  if (!mount || unlisted.length === 0) return;
  // The kernel always lists flags such as `ro` and `nosuid`, so a missing one was not applied.
  const refused = unlisted.filter(isCommonFlag).join(',');
  if (refused)
    throw new BrineError(`${args.name} is mounted, but the kernel did not apply ${refused}`);
  if (how === 'remount') warnUnlisted(unlisted, args, context);
  await new SettledOptions(context, args).note(mount, how);
}

async function optionsStep(args: Args, mount: Mount, context: StateContext): Promise<Step> {
  const unlisted = await optionsInEffect(false, args.opts, mount, args);
  const applied = unlisted.length > 0 && new SettledOptions(context, args).appliedBy(mount);
  if (applied === 'remount') warnUnlisted(unlisted, args, context);
  const differing = [...(applied ? [] : unlisted), ...(await dropped(args, mount))];
  if (differing.length === 0) return { did: ALREADY };
  const reason = `because options (${differing.sort().join(',')}) changed`;
  const afresh = /^(nfs4?$|cvfs$|fuse)/.test(args.fstype);
  const act = async (): Promise<Dict> => {
    await (afresh ? replace(args, mount, context, true) : remount(args, mount, context));
    await settle(afresh ? 'mount' : 'remount', args, context);
    return dict({ umount: `Forced ${afresh ? 'unmount and mount' : 'remount'} ${reason}` });
  };
  return { would: `Remount would be forced ${reason}`, did: ALREADY, act };
}

function replaceStep(args: Args, mount: Mount, context: StateContext): Step {
  const { device } = args;
  return {
    would: `An umount would have been forced because devices do not match.  Watched: ${device}`,
    did: MOUNTED,
    async act() {
      if (!(await findDevice(context, device))) {
        throw new BrineError(`There is no device ${device}, so ${mount.source} stays mounted`);
      }
      await replace(args, mount, context);
      await settle('mount', args, context);
      const umount = `Forced unmount because devices don't match. Wanted: ${device}, current: ${mount.source}`;
      return dict({ umount, mount: true });
    },
  };
}

function mountStep(args: Args, context: StateContext): Step {
  const { name, mkmnt } = args;
  const missing = mkmnt
    ? 'would be created and mounted'
    : 'does not exist and would not be created';
  return {
    would: `${name} ${existsSync(name) ? 'would be mounted' : missing}`,
    did: MOUNTED,
    async act() {
      if (!mkmnt && !existsSync(name)) throw new BrineError('Mount directory is not present');
      await attach(context, args);
      await settle('mount', args, context);
      return dict({ mount: true });
    },
  };
}

function folderStep(args: Args): Step {
  const { name } = args;
  if (existsSync(name))
    return { would: `${name} would not be mounted`, did: `${name} not mounted` };
  if (!args.mkmnt) {
    const would = `${name} does not exist and would neither be created nor mounted`;
    return { would, did: `${name} not present and not mounted` };
  }
  return {
    would: `${name} would be created, but not mounted`,
    did: `${name} was created, not mounted`,
    act: () => makeMountPoint(args).then(() => []),
  };
}

async function liveStep(args: Args, context: StateContext): Promise<Step> {
  const mount = mountAt(args.name);
  if (!args.mount) return mount ? { did: '' } : folderStep(args);
  if (!mount) return mountStep(args, context);
  // systemd mounts the device there when it is first used.
  if (mount.fstype === 'autofs' && args.opts.includes('x-systemd.automount'))
    return { did: ALREADY };
  if (await isMountOf(context, mount, args.device)) return optionsStep(args, mount, context);
  if (!args.device_name_regex.some((regex) => compilePattern(regex).match(mount.source))) {
    return replaceStep(args, mount, context);
  }
  const did = `An umount will not be forced because device matched device_name_regex: ${mount.source}`;
  return { ...(await optionsStep(args, mount, context)), did };
}

function persistStep(args: Args, live: Step): Step {
  const { name, mount } = args;
  const file = new Fstab(args.config);
  const status = file.set(args, args.match_on);
  if (status === 'present') return { did: 'Entry already exists in the fstab.' };
  const pending = {
    new: `${name} ${mount ? 'is mounted, but ' : ''}needs to be written to the fstab in order to be made persistent.`,
    change: `${mount ? `${name} is mounted, but its` : `The ${name}`} fstab entry must be updated.`,
  };
  return entryStep(file, status, `${live.would ?? live.did}. ${pending[status]}`);
}

export const mounted = defineState({
  summary:
    'Keep a device mounted with these options, and listed in fstab. Another device at the mount point is unmounted first. When a state that it watches changes, it remounts.',
  args: parameters,
  differences: [
    'Options that the kernel spells differently or never lists, such as `size=1G`, `mode=0755`, `exec` or `x-…`, are compared by their meaning. Salt remounts in each run, and may miss a change on tmpfs.',
    'An option that you take out of `opts` is noticed from the fstab entry, if it is still in force. Salt notices it from a cache.',
    "A bind mount's fstab entry has `opts` alone. Salt copies the source's options into it on the second run.",
    'If another device is mounted and `device` does not exist, the state fails and leaves the mount. Salt unmounts it.',
  ],
  async plan(args, context) {
    const live = await liveStep(args, context);
    return inSteps(live, args.persist && persistStep(args, live));
  },
  onWatch(args, context) {
    const [{ name }, mount] = [args, mountAt(args.name)];
    if (!mount) return unchanged(`${name} not mounted`);
    const comments = { would: `${name} would be remounted`, did: `${name} remounted` };
    return change(new Dict(), comments, () => remount(args, mount, context));
  },
});
