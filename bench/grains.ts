// How long one collection of all grains takes. The aim is under 50 ms.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { terminalLog } from '../packages/common/src/cli/terminal-log.ts';
import { loadMinionConfig } from '../packages/common/src/config/minion.ts';
import { createGrains } from '../packages/minion/src/context/grains.ts';
import { childrenCpuMs, cpuMs, median } from './timing.ts';

const ROUNDS = 41;
const AIM_MS = 50;

const allCpuMs = (): number => cpuMs() + childrenCpuMs();

async function main(folder: string) {
  writeFileSync(join(folder, 'minion'), `root_dir: ${folder}\n`);
  writeFileSync(join(folder, 'grains'), 'roles: [web, cache]\n');
  const loaded = loadMinionConfig(folder);
  const setup = { id: 'web1', loaded, log: terminalLog('warning'), announce: async () => {} };
  const times: number[] = [];
  let count = 0;
  const cpuBefore = allCpuMs();
  for (let round = 0; round < ROUNDS; round += 1) {
    const start = performance.now();
    count = (await createGrains(setup).current()).size;
    times.push(performance.now() - start);
  }
  const cpu = (allCpuMs() - cpuBefore) / ROUNDS;
  const [first = 0] = times;
  const typical = median(times);
  console.log(
    `${count} grains: first ${first.toFixed(1)} ms, median ${typical.toFixed(1)} ms, processor time ${cpu.toFixed(1)} ms`,
  );
  if (typical > AIM_MS) process.exitCode = 1;
}

const folder = mkdtempSync(join(tmpdir(), 'brine-bench-'));
void main(folder).finally(() => rmSync(folder, { recursive: true }));
