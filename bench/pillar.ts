// Compiles the benchmarks' pillar for many minions, in the master's workers, and gives the processor
// time of this process and its workers together.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { terminalLog } from '@brine/common/cli/terminal-log.ts';
import { loadMasterConfig } from '@brine/common/config/master.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { dict } from '@brine/common/values/value.ts';
import { RenderPool } from '@brine/master/render/pool.ts';
import { useBuild } from '../test/support/build.ts';
import { writeWorkload } from './workload.ts';

const MS_PER_TICK = 10;

/** Of this process, and of its children that have ended: fields 14 to 17 in proc(5). */
function processorMs(): number {
  const fields = readFileSync('/proc/self/stat', 'latin1').split(') ')[1]?.split(' ') ?? [];
  return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks) * MS_PER_TICK, 0);
}

async function compileAll(pool: RenderPool, minions: number): Promise<void> {
  const request = { saltenv: null, pillarenv: null, override: null };
  const compiles = Array.from({ length: minions }, async (_, i) => {
    const grains = encode(dict({ os_family: 'Debian', num_cpus: 1 + (i % 8) }));
    const [error] = (await pool.compile({ id: `web${i}`, grains, request })).errors;
    if (error) throw new Error(error);
  });
  await Promise.all(compiles);
}

async function main(minions: number): Promise<void> {
  const root = mkdtempSync(join(tmpdir(), 'brine-bench-'));
  writeWorkload(root);
  writeFileSync(join(root, 'master'), `root_dir: ${root}\npillar_roots: {base: [${root}/pillar]}`);
  useBuild(join(__dirname, '..'));
  const pool = new RenderPool(loadMasterConfig(root), terminalLog(), () =>
    Promise.reject(new Error('no runners here')),
  );
  const [started, used] = [performance.now(), processorMs()];
  try {
    await compileAll(pool, minions);
  } finally {
    await pool.close();
    rmSync(root, { recursive: true });
  }
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  const each = ((processorMs() - used) / minions).toFixed(1);
  console.log(`${minions} minions: ${seconds} s, and ${each} ms of CPU for each`);
}

void main(Number(process.argv[2] ?? 2000));
