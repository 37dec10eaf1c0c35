// Runs the pillar conformance cases with the pillar on a real master, and a minion that has none.
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { checkout, Fleet, run, type Host } from '../support/fleet.ts';

const FOLDER = join(checkout, 'test/conformance/cases/pillar');
const MINION_KEY = /^(saltenv|pillarenv|pillarenv_from_saltenv|grains|pillar_raise_on_missing):/;

function splitConfig(text = '') {
  const keys = text.split(/^(?=\S)/m);
  const having = (own: boolean) => keys.filter((key) => MINION_KEY.test(key) === own).join('');
  return { minion: having(true), master: having(false) };
}

const cases = readdirSync(FOLDER)
  .map((name) => {
    const text = readFileSync(join(FOLDER, name), 'utf8');
    const sections = [...text.matchAll(/^-- (.+) --\n((?:(?!-- .+ --\n).*\n)*)/gm)];
    const config = splitConfig(sections.find(([, title]) => title === 'etc/minion')?.[2]);
    return { name, sections, settings: config.master };
  })
  // Only a minion without a master takes pillar from its config.
  .filter(({ settings }) => !/^pillar:/m.test(settings))
  // Cases with the same settings share one start of the master.
  .sort((a, b) => a.settings.localeCompare(b.settings));

let fleet: Fleet, minion: Host, root: string;
let wanted: string, running: string | undefined;

beforeAll(async () => {
  fleet = await Fleet.create();
  root = join(fleet.root, 'case');
  fleet.master.options.prefix = ['env', `PATH=${root}/bin:${process.env.PATH}`];
  fleet.master.configure({
    file_roots: { base: [`${root}/salt`] },
    pillar_roots: { base: [`${root}/pillar`] },
    // One id has the grains and environments of every case in turn.
    pillar_trust: { grains: '*', environments: '*' },
  });
  minion = fleet.addMinion('web1');
});
afterAll(() => fleet.stop());

function configure(text: string) {
  const config = splitConfig(text);
  wanted = config.master;
  fleet.write({ 'web1/etc/minion.d/case.conf': config.minion });
}

async function call(words: string) {
  if (running !== wanted) {
    await fleet.master.stop();
    running = undefined;
    fleet.write({ 'master/etc/master.d/case.conf': wanted });
    await fleet.master.start();
    running = wanted;
  }
  return run(['sh', '-c', `"$@" ${words}`, 'sh', ...minion.command('brine-call', '--out=json')]);
}

/** Each step gives what was seen and what the case expects. */
const STEPS = {
  call: async (words, body) => [(await call(words)).json().local, JSON.parse(body)],
  async state(words, body) {
    const states = Object.entries((await call(words)).json().local);
    const rows = states.map(([key, { result, changes, comment }]) => [
      key,
      result,
      changes,
      comment,
    ]);
    return [new Set(rows), new Set(JSON.parse(body))];
  },
  async fails(words, body) {
    const from = fleet.master.log.length;
    // A master refuses at start what a minion without one finds in the compile.
    const refused = (error) => ({ code: 1, stdout: '', stderr: error.message });
    const { code, stdout, stderr } = await call(words).catch(refused);
    // The reasons that a minion is not told are in the master's log.
    const said = stdout + stderr + fleet.master.log.slice(from);
    const parts = body.split('\n').map((line) => line.replace(/^brine: /, ''));
    return [code !== 0 && parts.filter((part) => said.includes(part)), parts];
  },
  sh: async (command, body) => [
    (await run(['sh', '-c', command], { cwd: root })).stdout.trimEnd(),
    body.trimEnd(),
  ],
};

test.each(cases)('$name', async ({ sections }) => {
  rmSync(root, { recursive: true, force: true });
  mkdirSync(join(root, 'out'), { recursive: true });
  configure('');
  for (const section of sections) {
    const [, title, body] = section.map((text) => text.replaceAll('@ROOT@', root));
    const [, kind, words] = /^(call|state|fails|sh) (.+)$/.exec(title) ?? [];
    if (title === 'etc/minion') configure(body);
    else if (!kind) fleet.write({ [`case/${title}`]: body });
    if (!kind) continue;
    const [seen, expected] = await STEPS[kind](words, body);
    expect(seen, title).toEqual(expected);
  }
});
