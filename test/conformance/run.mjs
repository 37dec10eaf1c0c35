#!/usr/bin/env node
// Runs *.case files against a local-call CLI. README.md beside this file gives the format.
import { execFile, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual, parseArgs, promisify } from 'node:util';

const STEP_TIMEOUT_MS = 60_000;
const FIXED_ENV = { LANG: 'C.UTF-8', TZ: 'UTC', SHELL: '/bin/sh' };
const STEP = /^(call|state|fails|sh) (.+)$/;
/** Starts a comment, or a line of a `fails` step, that is in Brine's words and not in Salt's. */
const OWN_WORDING = 'brine: ';
/** Cases elsewhere may leave out the comments of states and the reasons of failures. */
const STRICT_FOLDER = fileURLToPath(new URL('cases/', import.meta.url));

function parseCase(text) {
  const [intro, ...rest] = text.split(/^-- (.+) --\n/m);
  const sections = [];
  for (let i = 0; i < rest.length; i += 2) sections.push({ title: rest[i], body: rest[i + 1] });
  return { intro, sections };
}

function minionConfig(root, own) {
  const defaults = {
    id: 'web1',
    master: '127.0.0.1',
    root_dir: `${root}/root`,
    file_client: 'local',
    enable_fqdns_grains: 'False',
    file_roots: `{base: [${root}/salt]}`,
    pillar_roots: `{base: [${root}/pillar]}`,
  };
  const kept = Object.entries(defaults).filter(([key]) => !new RegExp(`^${key}:`, 'm').test(own));
  return kept.map(([key, value]) => `${key}: ${value}\n`).join('') + own;
}

function writeFile(root, name, body) {
  const file = path.join(root, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const text = name === 'etc/minion' ? minionConfig(root, body) : body;
  fs.writeFileSync(file, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
}

/** A state run as [key, result, changes, comment] rows in run order, without what varies between runs. */
function stateRows(run) {
  return Object.entries(run)
    .sort(([, a], [, b]) => a.__run_num__ - b.__run_num__)
    .map(([key, { result, changes, comment }]) => {
      const { pid: _pid, ...stable } = changes;
      return [key, result, stable, comment];
    });
}

/** The rows of the state run that `stdout` holds, if it holds one. */
function rowsIn(stdout) {
  try {
    return stateRows(JSON.parse(stdout).local);
  } catch {
    return undefined;
  }
}

const withoutMark = (text) =>
  text.startsWith(OWN_WORDING) ? text.slice(OWN_WORDING.length) : text;

function commentFits(wanted, comment, { strict, peer }) {
  if (wanted === undefined) return !strict;
  if (typeof wanted !== 'string') return isDeepStrictEqual(wanted, comment);
  if (peer && wanted.startsWith(OWN_WORDING)) return true;
  const parts = withoutMark(wanted)
    .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
    .split('@ANY@');
  return new RegExp(`^${parts.join('.*')}$`, 's').test(comment);
}

/** `rows`, with each comment that fits written as the case has it, so that the two compare equal. */
function withWantedComments(rows, wantedRows, options) {
  return rows.map((row, i) => {
    const wanted = wantedRows[i]?.slice(3) ?? [row[3]];
    return commentFits(wanted[0], row[3], options) ? [...row.slice(0, 3), ...wanted] : row;
  });
}

/** Why a failure is not the one that the body of a `fails` step names, or ''. */
function faultOfFailure(body, args, { stdout, printed }, { strict, peer }) {
  const given = body.split('\n').filter((line) => line && !(peer && line.startsWith(OWN_WORDING)));
  const lines = given.map(withoutMark);
  const missing = lines.find((line) => !printed.includes(line));
  if (missing) return `it does not print: ${missing}`;
  if (!strict || peer) return '';
  if (/^ +at .*:\d+:\d+\)?$/m.test(printed)) return 'it crashed';
  const failed = rowsIn(stdout)?.filter(([, result]) => result === false) ?? [];
  if (failed.length === 0) {
    const isReason = (line) => line.trim().includes(' ') && !args.includes(line);
    return lines.some(isReason) ? '' : 'the step needs a line with some words of the reason';
  }
  const isNamed = ([, , , comment]) => lines.some((line) => JSON.stringify(comment).includes(line));
  const [key] = failed.find((row) => !isNamed(row)) ?? [];
  return key ? `${key} failed, and no line of the step is from its comment` : '';
}

/** Runs one step. Returns whether it matches `want`, and the text that a recording would hold. */
function runStep(kind, args, want, root, options) {
  const command = kind === 'sh' ? args : `${options.cli} -c ${root}/etc --local --out=json ${args}`;
  const ran = spawnSync('sh', ['-c', command], {
    cwd: root,
    encoding: 'utf8',
    timeout: STEP_TIMEOUT_MS,
    maxBuffer: 1 << 28,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: { ...process.env, ...FIXED_ENV, PATH: `${root}/bin:${process.env.PATH}` },
  });
  const stdout = ran.stdout.replaceAll(root, '@ROOT@');
  const printed = stdout + ran.stderr.replaceAll(root, '@ROOT@');
  const broken = { ok: false, shown: `exit ${ran.status ?? ran.signal}\n${printed}` };
  if ([null, 126, 127].includes(ran.status)) return broken;

  if (kind === 'fails') {
    if (ran.status === 0) return broken;
    const fault = faultOfFailure(want, args, { stdout, printed }, options);
    return { ok: fault === '', shown: `${fault}\n${broken.shown}` };
  }
  if (kind === 'sh') {
    if (ran.status !== 0) return broken;
    const text = stdout.trimEnd();
    return { ok: text === want.trimEnd(), recording: text && `${text}\n` };
  }
  let got;
  try {
    got = JSON.parse(stdout).local;
    if (kind === 'state') got = stateRows(got);
  } catch {
    return broken;
  }
  const shouldFail = kind === 'state' && got.some(([, result]) => result === false);
  if (got === undefined || (ran.status !== 0) !== shouldFail) return broken;
  const wanted = want.trim() === '' ? undefined : JSON.parse(want);
  if (kind === 'state') got = withWantedComments(got, wanted ?? [], options);
  const recording =
    kind === 'state'
      ? `[\n${got.map((row) => ` ${JSON.stringify(row)}`).join(',\n')}\n]\n`
      : `${JSON.stringify(got, null, JSON.stringify(got).length > 100 ? 1 : 0)}\n`;
  return { ok: isDeepStrictEqual(got, wanted), recording };
}

/** Runs one case, already inside its own namespaces. Returns what went wrong, or ''. */
function runCase(file, { cli, record, peer }) {
  const options = {
    cli,
    peer: peer || record,
    strict: path.resolve(file).startsWith(STRICT_FOLDER),
  };
  const { intro, sections } = parseCase(fs.readFileSync(file, 'utf8'));
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'case-'));
  const rooted = (text) => text.replaceAll('@ROOT@', root);
  const recording = record && !/^differs:/m.test(intro);
  try {
    process.umask(0o022);
    fs.chmodSync(root, 0o755);
    spawnSync('ip', ['link', 'set', 'lo', 'up']);
    for (const dir of ['salt', 'pillar', 'out']) fs.mkdirSync(path.join(root, dir));
    writeFile(root, 'etc/minion', '');
    if (!sections.some(({ title }) => STEP.test(title))) return 'the case has no step';
    for (const section of sections) {
      const [, kind, args] = STEP.exec(section.title) ?? [];
      if (!kind) {
        writeFile(root, section.title, rooted(section.body));
        continue;
      }
      const step = runStep(kind, rooted(args), section.body, root, options);
      if (step.ok) continue;
      if (recording && step.recording !== undefined) section.body = step.recording;
      else return `${section.title}\ngot:  ${step.recording ?? step.shown}\nwant: ${section.body}`;
    }
    if (recording) {
      fs.writeFileSync(file, intro + sections.map((s) => `-- ${s.title} --\n${s.body}`).join(''));
    }
    return '';
  } finally {
    spawnSync('rm', ['-rf', '--one-file-system', root]);
  }
}

function findCases(place) {
  if (!fs.statSync(place).isDirectory()) return [place];
  return fs
    .readdirSync(place, { recursive: true })
    .filter((name) => name.endsWith('.case'))
    .sort()
    .map((name) => path.join(place, name));
}

async function runAll(places, { cli, record, jobs, quiet, peer }) {
  const namespaces = process.getuid() === 0 ? '-mnu' : '-rmnu';
  const self = [process.execPath, fileURLToPath(import.meta.url), '--inside', '--cli', cli];
  const flags = [...(record ? ['--record'] : []), ...(peer ? ['--peer'] : [])];
  const queue = places
    .flatMap(findCases)
    .filter((file) => !(peer || record) || !/^differs:/m.test(fs.readFileSync(file, 'utf8')));
  const total = queue.length;
  let failed = 0;
  const drain = async () => {
    for (let file; (file = queue.shift());) {
      const args = [namespaces, ...self, ...flags, file];
      const { stdout: fault } = await promisify(execFile)('unshare', args).catch((error) => ({
        stdout: error.message,
      }));
      if (!fault) continue;
      failed += 1;
      console.log(quiet ? `FAIL ${file}` : `FAIL ${file}: ${fault}\n`);
    }
  };
  await Promise.all(Array.from({ length: Number(jobs) }, drain));
  console.log(`${total - failed} passed, ${failed} failed`);
  return failed === 0 && total > 0;
}

const { values: options, positionals: places } = parseArgs({
  allowPositionals: true,
  options: {
    cli: { type: 'string', default: 'brine-call' },
    jobs: { type: 'string', default: '2' },
    quiet: { type: 'boolean' },
    peer: { type: 'boolean' },
    record: { type: 'boolean' },
    inside: { type: 'boolean' },
  },
});
if (options.inside) process.stdout.write(runCase(places[0], options).slice(0, 20_000));
else process.exitCode = (await runAll(places, options)) ? 0 : 1;
