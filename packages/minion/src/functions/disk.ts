import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { defineFunction } from '../define/define-function.ts';
import { checked, tryProgram } from '../host/program.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'How full the mounted file systems are, as `df` reports it, and what block devices hold.',
  example: `
brine '*' disk.usage
brine '*' disk.percent /`,
};

const ROW = /^(.+?) +([\d.]+\w?|-) +(\S+) +(\S+) +(\d+%|-) +(\/.*)$/gm;

const dfFlags = scalarText
  .pipe(z.string().regex(/^[ahHiklPv]*$/, "expected some of df's flags a, h, H, i, k and l"))
  .default('')
  .describe(
    'More flags for `df`, as letters with no dash, such as `lh`. It takes `a`, `h`, `H`, `i`, `k`, `l`, `P` and `v`.',
  );

/** The columns of `df`, under `names`, by mount point. */
async function table(
  context: Context,
  flags: string,
  names: readonly string[],
): Promise<Map<string, Dict>> {
  // One file system that cannot be read makes df fail, though it lists the others.
  const { stdout, stderr } = await tryProgram(context, ['df', `-kP${flags}`]);
  if (!stdout) throw new BrineError(stderr);
  return new Map(
    Array.from(stdout.matchAll(ROW), ([, filesystem, ...columns]) => [
      columns.at(-1) ?? '',
      dict({ filesystem, ...Object.fromEntries(names.map((name, at) => [name, columns[at]])) }),
    ]),
  );
}

const BLOCKS = ['1K-blocks', 'used', 'available', 'capacity'];

export const usage = defineFunction({
  summary:
    'The size, used space and free space of each file system, by mount point. The figures are text, in KiB unless `args` changes the unit.',
  args: { args: dfFlags },
  effect: 'reads-host',
  run: async ({ args }, context) => new Dict(await table(context, args, BLOCKS)),
});

export const inodeusage = defineFunction({
  summary: 'The total, used and free inodes of each file system, by mount point.',
  args: { args: dfFlags },
  effect: 'reads-host',
  run: async ({ args }, context) =>
    new Dict(await table(context, `i${args}`, ['inodes', 'used', 'free', 'use'])),
});

export const percent = defineFunction({
  summary: 'How full each file system is, such as `42%`, by mount point.',
  args: {
    args: scalarText.optional().describe('One mount point, such as `/var`, for its figure alone.'),
  },
  effect: 'reads-host',
  async run({ args: point }, context) {
    const rows = await table(context, '', BLOCKS);
    const all = new Dict(Array.from(rows, ([name, row]) => [name, row.get('capacity') ?? null]));
    if (!point) return all;
    if (!all.has(point)) context.log.error(`nothing is mounted at ${point}`);
    return all.get(point) ?? new Dict();
  },
});

/** The status of `blkid` when it finds nothing. */
const NOTHING_FOUND = 2;

export const blkid = defineFunction({
  summary: 'The tags of each block device, such as `UUID`, `LABEL` and `TYPE`, by its path.',
  args: {
    device: scalarText.optional().describe('One device to look at, such as `/dev/sda1`.'),
    token: scalarText.optional().describe('Only the devices with this tag, such as `TYPE=ext4`.'),
  },
  differences: ['`device` and `token` may be given together. Salt then ignores `token`.'],
  effect: 'reads-host',
  async run({ device, token }, context) {
    const argv = ['blkid', ...(token ? ['-t', token] : []), ...(device ? ['--', device] : [])];
    const { stdout } = checked(argv, await tryProgram(context, argv), [NOTHING_FOUND]);
    const devices = new Dict();
    for (const [, path = '', rest = ''] of stdout.matchAll(/^(.+?): (\w+=".*)$/gm)) {
      const tags = new Dict();
      for (const [, name = '', text = ''] of rest.matchAll(/(\w+)="((?:\\.|[^"\\])*)"/g))
        tags.set(name, text.replace(/\\(.)/g, '$1'));
      devices.set(path, tags);
    }
    return devices;
  },
});
