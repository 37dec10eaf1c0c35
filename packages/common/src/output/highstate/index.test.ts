import { expect, test } from 'vitest';
import { toValue } from '../../values/convert.ts';
import { coloured, plain } from '../palette.ts';
import type { Style } from '../style.ts';
import { highstateLines } from './index.ts';

const timed = { start_time: '11:55:58.669658', duration: 600.25 };
const RUN = {
  'cmd_|-broken_|-exit 1_|-run': { ...timed, __run_num__: 2, result: false, comment: 'a\nb\n' },
  'test_|-clean_|-clean_|-nop': { ...timed, __run_num__: 0, result: true, comment: 'Success!' },
  'file_|-motd_|-/etc/motd_|-managed': {
    ...timed,
    __run_num__: 1,
    result: null,
    comment: 'set to change',
    changes: { diff: '--- \n+++ \n@@ -1 +1 @@\n-old\n+new\n' },
  },
};

function show(run: unknown, style: Partial<Style> = {}) {
  const defaults = { paint: plain, state_output: 'full', state_verbose: true };
  const switches = { state_output_diff: false, state_output_profile: true };
  return highstateLines('web1', toValue(run), { ...defaults, ...switches, ...style }).join('\n');
}

test('changes mode is terse for clean states only, in the order of the run', () => {
  expect(show(RUN, { state_output: 'changes' }).replace(/ +$/gm, '')).toBe(`web1:
  Name: clean - Function: test.nop - Result: Clean - Started: 11:55:58.669658 - Duration: 600.25 ms
----------
          ID: motd
    Function: file.managed
        Name: /etc/motd
      Result: None
     Comment: set to change
     Started: 11:55:58.669658
    Duration: 600.25 ms
     Changes:
              ----------
              diff:
                  ---
                  +++
                  @@ -1 +1 @@
                  -old
                  +new
----------
          ID: broken
    Function: cmd.run
        Name: exit 1
      Result: False
     Comment: a
              b
     Started: 11:55:58.669658
    Duration: 600.25 ms
     Changes:

Summary for web1
------------
Succeeded: 2 (unchanged=1, changed=1)
Failed:    1
------------
Total states run:     3
Total run time:   1.801 s`);
});

test('mixed_id shows failures in full, and the others by ID', () => {
  const text = show(RUN, { state_output: 'mixed_id', state_output_profile: false });
  expect(text).toContain('  Name: motd - Function: file.managed - Result: Differs\n');
  expect(text).toContain('ID: broken\n    Function: cmd.run\n      Result: False');
});

test('hiding clean states does not hide a warning', () => {
  const warned = { 'test_|-a_|-a_|-nop': { result: true, warnings: ['a slip'] } };
  const text = show({ ...RUN, ...warned }, { state_verbose: false, state_output: 'terse' });
  expect(text).not.toContain('Name: clean');
  expect(text).toContain('Warnings: a slip');
  expect(text).toContain('Warnings:  1');
});

test('the lines of a diff have their own colours', () => {
  const text = show(RUN, { paint: coloured });
  expect(text).toContain(coloured('red', '-old'));
  expect(text).toContain(coloured('green', '+new'));
});

test("a minion's text cannot drive the terminal", () => {
  const x = '\x1b[2J';
  const state = { result: true, comment: x, changes: { [x]: x }, warnings: [x], start_time: x };
  const run = { [`${x}_|-${x}_|-n${x}_|-${x}`]: { ...state, duration: x } };
  for (const text of [show(run), show(run, { state_output: 'terse' }), show([x]), show(x)]) {
    expect(text).toContain('\\x1b[2J');
    expect(text).not.toContain('\x1b');
  }
});
