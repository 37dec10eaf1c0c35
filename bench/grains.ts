// How long one collection of all grains takes. The aim is under 50 ms.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadMinionConfig } from '../packages/common/src/config/minion.ts';
import { terminalLog } from '../packages/common/src/log/terminal-log.ts';
import { createGrains } from '../packages/minion/src/grains/grains.ts';

const ROUNDS = 41;
const AIM_MS = 50;

/** Processor time of this process and its children, which other work disturbs less than the clock. */
function cpuMs(): number {
  const ticks =
    readFileSync('/proc/self/stat', 'utf8').split(') ')[1]?.split(' ').slice(11, 15) ?? [];
  return ticks.reduce((sum, count) => sum + Number(count) * 10, 0);
}

async function main(folder: string) {
  writeFileSync(join(folder, 'minion'), `root_dir: ${folder}\n`);
  writeFileSync(join(folder, 'grains'), 'roles: [web, cache]\n');
  const loaded = loadMinionConfig(folder);
  const setup = { id: 'web1', loaded, log: terminalLog('warning'), announce: async () => {} };
  const times: number[] = [];
  let count = 0;
  const cpuBefore = cpuMs();
  for (let round = 0; round < ROUNDS; round += 1) {
    const start = performance.now();
    count = (await createGrains(setup).current()).size;
    times.push(performance.now() - start);
  }
  const cpu = (cpuMs() - cpuBefore) / ROUNDS;
  const [first = 0] = times;
  const median = times.sort((a, b) => a - b)[ROUNDS >> 1] ?? 0;
  console.log(
    `${count} grains: first ${first.toFixed(1)} ms, median ${median.toFixed(1)} ms, processor time ${cpu.toFixed(1)} ms`,
  );
  if (median > AIM_MS) process.exitCode = 1;
}

const folder = mkdtempSync(join(tmpdir(), 'brine-bench-'));
void main(folder).finally(() => rmSync(folder, { recursive: true }));
