// Salt has no lock as such. Each of its jobs has a file in `proc/`, and a state run does not begin
// while another of those names a state function and a live process of Salt's.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { saltCommandLine, saltPaths, unlessUnreadable } from '@brine/common/daemon/beside-salt.ts';
import { unlessDiskFull } from '@brine/common/process/full-disk.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { fields } from '@brine/common/values/schemas.ts';
import type { Context } from '../../define/context.ts';

const saltJob = fields(z.object({ fun: z.string(), pid: z.int(), jid: z.coerce.string() }));
export type StateRun = z.output<typeof saltJob>;

/** The `proc/` folders of a Salt on this host. Mostly there are none. */
export function saltJobFolders({ config }: Context): string[] {
  const standard = '/var/cache/salt/minion';
  // Where a shared config names Salt's cache, Brine's own is a folder within it.
  const caches = [dirname(config.cachedir), ...saltPaths('minion', config, 'cachedir', standard)];
  return [...new Set(caches)]
    .map((cache) => join(cache, 'proc'))
    .filter((folder) => folder !== '/proc' && existsSync(folder));
}

export function saltStateRun(folders: readonly string[]): StateRun | undefined {
  return folders
    .flatMap((folder) =>
      (unlessUnreadable(() => readdirSync(folder)) ?? []).map((name) => join(folder, name)),
    )
    .map((file) => saltJob.safeParse(unlessUnreadable(() => decode(readFileSync(file)))).data)
    .find(
      (job) => job?.fun.startsWith('state.') && job.pid !== process.pid && saltCommandLine(job.pid),
    );
}

/**
 * Makes Salt see this process as one of its own state runs, until the returned function is called.
 */
export function showToSalt(folders: readonly string[], fun: string, jid: string): () => void {
  if (folders.length === 0) return () => {};
  const { title, pid } = process;
  process.title = 'brine beside salt';
  const job = encode({ fun, jid, pid, arg: [], tgt: 'brine', tgt_type: 'glob', user: 'brine' });
  const files = folders.map((folder) => join(folder, jid));
  for (const file of files)
    unlessUnreadable(() => unlessDiskFull(() => writeFileSync(file, job, { mode: 0o600 })));
  return () => {
    for (const file of files) unlessUnreadable(() => rmSync(file, { force: true }));
    process.title = title;
  };
}
