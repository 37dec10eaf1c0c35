import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { checkout, Fleet, program, run, until } from '../support/fleet.ts';
import { linesIn } from '../support/jobs.ts';
import { need } from '../support/needs.ts';
import { enrol, newKeys } from '../support/peer.ts';

const { bin } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
let fleet: Fleet;

/** What is typed before Tab, and what Tab adds. */
const CASES = [
  ['brine --max-f', 'ailures '],
  ['brine --out=js', 'on '],
  ['brine --state-output ch', 'anges'],
  ['brine -c mast', 'er/'],
  ['brine --out-file=notes.t', 'xt '],
  ['brine -b 2 web', '1.example.com '],
  ["brine 'web", "1.example.com' "],
  ['brine -vL web1.example.com,ops@', 'db '],
  ['brine -N fr', 'ont '],
  ['brine -N od', ''],
  ['brine -G web', ''],
  ["brine '*' state.appl", 'y '],
  ['brine "$(touch ran)" state.apply x tes', 't='],
  ['brine -c /nowhere web', ''],
  ['brine-cp web1 notes.t', 'xt '],
  ['brine-call --local test.pi', 'ng '],
  ['brine-run rollouts.wa', 'tch '],
  ['brine-key -c ~/master/etc -d op', 's@db '],
  ['brine-key -a web', '2 '],
  ['brine-minion --log-format j', 'son '],
] as const;

/** Each binds Ctrl-T to save the line and clear it. */
const SHELLS = {
  bash: {
    command: 'bash --rcfile bashrc -i',
    files: {
      bashrc: `source <(brine --completion bash)
bind -x '"\\C-t": printf "%s\\n" "$READLINE_LINE" >> bash.lines; READLINE_LINE='
PS1=ready`,
    },
  },
  zsh: {
    command: 'zsh -d -i',
    files: {
      '.zshrc': `mkdir functions; brine --completion zsh > functions/_brine; fpath+=($PWD/functions)
autoload -U compinit; compinit -u -D
save() { print -r -- $BUFFER >> zsh.lines; BUFFER= }
zle -N save; bindkey -e; bindkey '^T' save
PS1=ready`,
    },
  },
};

beforeAll(async () => {
  const nodegroups = { front: 'web*', 'odd $(touch ran)': 'web*' };
  fleet = await Fleet.start(
    {},
    { 'notes.txt': '' },
    { config: { auto_accept: false, nodegroups } },
  );
  for (const id of ['web1.example.com', 'ops@db']) await enrol(fleet, id, newKeys());
  await fleet.key('-Ay');
  await enrol(fleet, 'web2', newKeys());
  mkdirSync(join(fleet.root, 'bin'));
  for (const [name, path] of Object.entries<string>(bin))
    symlinkSync(join(checkout, path), join(fleet.root, 'bin', name));
});
afterAll(() => fleet.stop());

test.for(['bash', 'zsh'] as const)('Tab completes in %s', async (name, t) => {
  need(t, name, 'script');
  const { root } = fleet;
  fleet.write(SHELLS[name].files);
  const env = {
    PATH: `${root}/bin:${process.env.PATH}`,
    HOME: root,
    TERM: 'xterm',
    BRINE_CONFIG_DIR: fleet.master.etc,
  };
  const terminal = spawn('script', ['-qfc', SHELLS[name].command, '/dev/null'], { cwd: root, env });
  t.onTestFinished(() => void terminal.kill('SIGKILL'));
  let screen = '';
  terminal.stdout.on('data', (text) => (screen += text));
  await until('there is a prompt', () => screen.includes('ready'));

  const lines = () => linesIn(join(root, `${name}.lines`));
  for (const [i, [typed]] of CASES.entries()) {
    terminal.stdin.write(`${typed}\t\x14`);
    await until(`${typed} is completed`, () => lines().length > i);
  }
  expect(lines()).toEqual(CASES.map(([typed, added]) => typed + added));
  expect(existsSync(join(root, 'ran'))).toBe(false);
});

test('the script names every program', async () => {
  const { stdout } = await run([...program('brine-call'), '--completion', 'bash']);
  expect(stdout).toContain(`complete -F _brine ${Object.keys(bin).sort().join(' ')}\n`);
});
