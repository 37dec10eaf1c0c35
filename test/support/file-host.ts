import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';
import { program } from './fleet.ts';

export interface Outcome {
  result: boolean | null;
  changes: Record<string, unknown>;
  comment: string;
}

/** Each state by its ID: the function, and its arguments. `@/` is the scratch folder. */
export type States = Record<string, [string, Record<string, unknown>]>;

/**
 * Runs a shell script in a scratch folder, with mounts of its own. In the script, `apply` runs
 * `states`, and `call` is brine-call. Gives what it printed, and each apply's results.
 */
export async function onHost(states: States, script: string) {
  const root = mkdtempSync(join(tmpdir(), 'brine-files-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const sls = Object.entries(states).map(([id, [fun, args]]) => {
    const declaration = { [fun]: Object.entries(args).map(([key, value]) => ({ [key]: value })) };
    return `${id}: ${JSON.stringify(declaration).replaceAll('@/', `${root}/`)}\n`;
  });
  const files = {
    'etc/minion': `id: web1\nenable_fqdns_grains: False\nroot_dir: ${root}/root\nfile_roots: {base: [${root}/salt]}\n`,
    'salt/all.sls': `#!yaml\n${sls.join('')}`,
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)));
    writeFileSync(join(root, name), text);
  }
  const cli = program('brine-call').map((word) => `'${word}'`);
  const preamble = `
    umask 022; hostname localhost
    call() { $WRAPPER ${cli.join(' ')} -c ${root}/etc --local --out=json "$@"; }
    apply() { printf 'RUN '; call state.apply all "$@" | tr -d '\\n'; echo; }`;
  const argv = ['-mu', 'sh', '-ec', `${preamble}\n${script}`];
  const lines = (await promisify(execFile)('unshare', argv, { cwd: root })).stdout.split('\n');
  const runs = lines
    .filter((line) => line.startsWith('RUN '))
    .map((line): Record<string, Outcome> => {
      const results = Object.values<Outcome & { __id__: string }>(JSON.parse(line.slice(4)).local);
      return Object.fromEntries(results.map((result) => [result.__id__, result]));
    });
  return { runs, printed: lines.filter((line) => line !== '' && !line.startsWith('RUN ')) };
}

export const resultsOf = (run: Record<string, Outcome> = {}) =>
  Object.values(run).map(({ result }) => result);
