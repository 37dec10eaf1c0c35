import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { logTo } from '../log/log.ts';
import { strftime } from '../template/salt/date-filters.ts';
import { toValue } from '../values/convert.ts';
import { Dict } from '../values/value.ts';
import { readSchedule } from './read-schedule.ts';
import { Timetable } from './timetable.ts';

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const pass = (ms) => vi.advanceTimersByTime(ms);
const setClock = (byMs) => vi.setSystemTime(Date.now() + byMs);

beforeEach(() => void vi.useFakeTimers({ now: new Date('2026-12-25 12:00:00') }));
afterEach(() => void vi.useRealTimers());

function timed(keys) {
  const state = { runs: [], logged: [], running: 0, sleptMs: 0 };
  const log = logTo('warn', (_, text) => state.logged.push(text));
  const timetable = new Timetable({
    log,
    steadyClock: () => performance.now() + state.sleptMs,
    running: () => state.running,
    start: () => state.runs.push(strftime(Date.now() / 1000, '%d %T')),
  });
  const set = (given) => {
    const schedule = toValue({ job: { function: 'test.ping', ...given } });
    timetable.set(readSchedule(schedule, new Dict(), log).jobs);
  };
  const suspend = (ms) => {
    state.sleptMs += ms;
    setClock(ms);
  };
  set(keys);
  return Object.assign(state, { timetable, set, suspend });
}

test('an interval keeps its place through other changes, and run_on_start runs once', () => {
  const { runs, set } = timed({ minutes: 1, run_on_start: true });
  pass(MINUTE / 2);
  set({ seconds: 60, run_on_start: true, args: ['new'] });
  pass(2 * MINUTE);
  expect(runs).toEqual(['25 12:00:00', '25 12:01:00', '25 12:02:00']);
  set({ minutes: 5 });
  pass(5 * MINUTE);
  expect(runs.slice(3)).toEqual(['25 12:07:30']);
});

test('an interval may be longer than any timer', () => {
  const { runs, suspend } = timed({ days: 30 });
  pass(HOUR);
  suspend(30 * DAY - 2 * HOUR);
  pass(2 * HOUR);
  expect(runs).toEqual(['24 12:00:00']);
});

test('an interval ignores the date being set, and runs once after a suspend', () => {
  const { runs, suspend } = timed({ minutes: 10 });
  setClock(-5 * HOUR);
  pass(10 * MINUTE);
  suspend(2 * HOUR);
  pass(11 * MINUTE);
  expect(runs).toEqual(['25 07:10:00', '25 09:10:10', '25 09:20:10']);
});

test('a time is made up for after a short jump ahead, and left out after a long one', () => {
  const { runs, logged, timetable } = timed({ cron: '30 12,14 * * *' });
  setClock(HOUR);
  pass(MINUTE);
  setClock(5 * HOUR);
  pass(MINUTE);
  expect(runs).toEqual(['25 13:00:10']);
  expect(logged).toEqual([expect.stringContaining('job missed its run')]);
  expect(timetable.status('job').next).toBe(Date.parse('2026-12-26 12:30'));
});

test('a time is not repeated after a short jump back, but the schedule follows a long one', () => {
  const { runs } = timed({ when: '12:05' });
  pass(10 * MINUTE);
  setClock(-20 * MINUTE);
  pass(HOUR);
  setClock(-3 * DAY - HOUR);
  pass(HOUR);
  expect(runs).toEqual(['25 12:05:00', '22 12:05:00']);
});

test('splay delays each run by its own amount, within its bounds', () => {
  const { runs } = timed({ cron: '0 * * * *', splay: { start: 10, end: 50 } });
  pass(20 * HOUR + MINUTE);
  const delays = runs.map((run) => run.slice(-5));
  expect(delays).toHaveLength(20);
  expect(delays.filter((delay) => delay < '00:10' || delay > '00:50')).toEqual([]);
  expect(new Set(delays).size).toBeGreaterThan(1);
});

test('a run is skipped at maxrunning, and while disabled', () => {
  const state = timed({ minutes: 1, maxrunning: 2 });
  const reasons = [];
  for (const [running, enabled] of [
    [2, true],
    [1, true],
    [0, false],
  ]) {
    state.running = running;
    state.set({ minutes: 1, maxrunning: 2, enabled });
    pass(MINUTE);
    reasons.push(state.timetable.status('job').skipped?.reason);
  }
  expect([state.runs, reasons]).toEqual([['25 12:02:00'], ['maxrunning', undefined, 'disabled']]);
});

const afternoon = { start: '12:30', end: '14:10' };
test.each([
  [{ hours: 2, range: { start: '14:30', end: '14:40' } }, ['25 14:30:00']],
  [{ cron: '0 * * * *', range: afternoon }, ['25 13:00:00', '25 14:00:00']],
  [{ hours: 1, skip_during_range: afternoon }, ['25 15:00:00']],
  [{ when: '1pm', skip_during_range: afternoon, run_after_skip_range: true }, ['25 14:10:01']],
  [{ once: '2026-12-25 13:00' }, ['25 13:00:00']],
  [{ once: '2026-12-25 11:59' }, []],
  [
    {
      hours: 1,
      skip_explicit: [{ time: '2026-12-25 14:00' }],
      run_explicit: [{ time: '2026-12-25 14:20' }],
    },
    ['25 13:00:00', '25 14:20:00', '25 15:00:00'],
  ],
])('%j runs at %j', (keys, expected) => {
  const { runs } = timed(keys);
  pass(3 * HOUR);
  expect(runs).toEqual(expected);
});
