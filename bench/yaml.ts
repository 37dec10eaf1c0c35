// Reading, writing and merging at two sizes. The ratio is near 10 where cost is linear.
import { dumpJson } from '@brine/common/json/dump.ts';
import { loadJson } from '@brine/common/json/load.ts';
import { compilePattern } from '@brine/common/regex/pattern.ts';
import { merge } from '@brine/common/values/merge.ts';
import { dict } from '@brine/common/values/value.ts';
import { dumpYaml } from '@brine/common/yaml/dump.ts';
import { loadYaml, loadYamlDocument } from '@brine/common/yaml/load.ts';
import { cpuMs } from './timing.ts';

const STATES_IN_200_KB = 1300;

const lines = (count: number, line: (i: number) => string): string =>
  Array.from({ length: count }, (_, i) => line(i)).join('\n');

function jobs(count: number): Record<string, () => unknown> {
  const sls = lines(
    count,
    (i) =>
      `site-${i}:\n  file.managed:\n    - name: /etc/sites/${i}.conf\n    - mode: 0644\n` +
      `    - context: {port: ${i}, names: [a, "b c"]}\n    - require:\n      - pkg: web`,
  );
  const value = loadYaml(sls, 'sls');
  const json = dumpJson(value);
  const repeated = lines(count * 10, (i) => `key: !aggregate ${i}`);
  const users = (from: number) =>
    dict({ users: Array.from({ length: count * 5 }, (_, i) => dict({ uid: from + i })) });
  const [earlier, later] = [users(0), users(count)];
  return {
    'read YAML': () => loadYaml(sls, 'sls'),
    'read YAML, with lines': () => loadYamlDocument(sls, 'sls'),
    'read yamlex': () => loadYaml(repeated, 'sls', { dialect: 'yamlex' }),
    'write YAML': () => dumpYaml(value),
    'read JSON': () => loadJson(json, 'json'),
    'write JSON': () => dumpJson(value),
    'merge lists': () => merge(earlier, later, 'recurse', { lists: true }),
    'replace, by RegExp': () => compilePattern('(?m)^(\\s+)- mode: \\d+$').sub('\\1', sls),
    'replace, walked': () => compilePattern('(["\']).*?\\1').sub('x', sls),
  };
}

function bestCpuMs(job: () => unknown): number {
  const times = Array.from({ length: 5 }, () => {
    const before = cpuMs();
    job();
    return cpuMs() - before;
  });
  return Math.min(...times);
}

const large = Object.values(jobs(STATES_IN_200_KB * 10)).map(bestCpuMs);
for (const [i, [name, job]] of Object.entries(jobs(STATES_IN_200_KB)).entries()) {
  const [small, big] = [bestCpuMs(job), large[i] ?? 0];
  const figures = `200 KB ${small.toFixed(1)} ms, 2 MB ${big.toFixed(0)} ms`;
  console.log(`${name.padEnd(22)} ${figures}, ratio ${(big / small).toFixed(1)}`);
}
