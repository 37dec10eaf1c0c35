// Compiles a pillar of 20 templated SLS files, which define 100 sites, for many minions.
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadMasterConfig } from '@brine/common/config/master.ts';
import { terminalLog } from '@brine/common/log/terminal-log.ts';
import { dict } from '@brine/common/values/value.ts';
import { PillarPool } from '@brine/master/pillar/pool.ts';

const FILES = 20;
const SLS = `
sites:
{%- for i in range(5) %}
  {{ sls }}-{{ i }}:
    port: {{ 8000 + i }}
    host: {{ sls }}-{{ i }}.{{ grains['id'] }}.example
    workers: {{ salt['grains.get']('num_cpus', 1) * 2 }}
    aliases: [www, static]
{%- endfor %}
`;

function writeTree(root: string): void {
  const names = Array.from({ length: FILES }, (_, i) => `site${i}`);
  mkdirSync(join(root, 'pillar'));
  writeFileSync(join(root, 'master'), `pillar_roots: {base: [${root}/pillar]}`);
  writeFileSync(join(root, 'pillar/top.sls'), `base: {'*': [${names.join(', ')}]}`);
  for (const name of names) writeFileSync(join(root, `pillar/${name}.sls`), SLS);
}

async function compileAll(pool: PillarPool, minions: number): Promise<void> {
  const request = { saltenv: null, pillarenv: null, override: null };
  const compiles = Array.from({ length: minions }, async (_, i) => {
    const minion = { id: `web${i}`, grains: dict({ num_cpus: 2 }) };
    const [error] = (await pool.compile(minion, request, 'operator')).errors;
    if (error) throw new Error(error);
  });
  await Promise.all(compiles);
}

async function main(minions: number): Promise<void> {
  const root = mkdtempSync(join(tmpdir(), 'brine-bench-'));
  writeTree(root);
  // piscina looks for its own worker beside the bundle that holds it.
  copyFileSync(join(__dirname, '../piscina-worker.cjs'), join(__dirname, 'piscina-worker.cjs'));
  const worker = join(__dirname, '../pillar-worker.cjs');
  const pool = new PillarPool(loadMasterConfig(root), terminalLog(), worker);
  try {
    const started = performance.now();
    await compileAll(pool, minions);
    const { user, system } = process.cpuUsage();
    const seconds = ((performance.now() - started) / 1000).toFixed(1);
    const each = ((user + system) / 1000 / minions).toFixed(1);
    console.log(`${minions} minions: ${seconds} s, and ${each} ms of CPU for each`);
  } finally {
    await pool.close();
    rmSync(root, { recursive: true });
  }
}

void main(Number(process.argv[2] ?? 2000));
