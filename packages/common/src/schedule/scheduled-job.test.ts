import fc from 'fast-check';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { BrineError } from '../errors/error.ts';
import { logTo } from '../log/log.ts';
import { strftime } from '../template/salt/date-filters.ts';
import { toValue } from '../values/convert.ts';
import { Dict, dict } from '../values/value.ts';
import { parseMoment } from './parse-moment.ts';
import { readSchedule } from './read-schedule.ts';
import { readScheduledJob } from './scheduled-job.ts';

beforeAll(() => {
  vi.stubEnv('TZ', 'Europe/Berlin');
  return () => void vi.unstubAllEnvs();
});

const FRIDAY_NOON = '2026-12-25 12:00:00';
const shown = (time) => time && strftime(time / 1000, '%F %T');

const read = (keys, warn = () => {}) =>
  readScheduledJob('job', toValue({ function: 'test.ping', ...keys }), {
    whens: dict({ tea: 'Friday 4pm' }),
    warn,
  });

function nextTimes(keys, count = 1, from = FRIDAY_NOON) {
  const { next } = read(keys).timing;
  let time = Date.parse(from);
  return Array.from({ length: count }, () => (time = next(time)));
}

test.each([
  ['5:00pm', '2026-12-25 17:00:00'],
  ['1:00am', '2026-12-26 01:00:00'],
  ['12:00am', '2026-12-26 00:00:00'],
  ['12:30 P.M.', '2026-12-25 12:30:00'],
  ['5pm', '2026-12-25 17:00:00'],
  ['12:00', '2026-12-26 12:00:00'],
  [' 17:00:30\r\n', '2026-12-25 17:00:30'],
  ['Monday 9:00am', '2026-12-28 09:00:00'],
  ['fri 11:00', '2027-01-01 11:00:00'],
  ['9am on Tuesday', '2026-12-29 09:00:00'],
  ['Sunday', '2026-12-27 00:00:00'],
  ['2027-01-02', '2027-01-02 00:00:00'],
  ['2027-01-02T03:04:05', '2027-01-02 03:04:05'],
  ['2027-01-02T03:04:05.25Z', '2027-01-02 04:04:05'],
  ['2027/1/2 3:04 -05:00', '2027-01-02 09:04:00'],
  ['23:30 UTC', '2026-12-26 00:30:00'],
  ['01/02/2027 11:59pm', '2027-01-02 23:59:00'],
  ['13/02/2027', '2027-02-13 00:00:00'],
  ['Sat, 2 Jan 2027 10:00', '2027-01-02 10:00:00'],
  ['January 2nd, 2027 at 5pm', '2027-01-02 17:00:00'],
  ['Feb 29 6:00', '2028-02-29 06:00:00'],
  ['tea', '2026-12-25 16:00:00'],
  [['Monday 5pm', '2020-01-01', 'Saturday 3pm'], '2026-12-26 15:00:00'],
  ['2020-01-01', undefined],
])('when: %j is next at %s', (when, expected) => {
  expect(nextTimes({ when }).map(shown)).toEqual([expected]);
});

test.each([
  ['*/20 * * * *', ['2026-12-25 12:20:00', '2026-12-25 12:40:00']],
  ['5/30 * * * *', ['2026-12-25 12:05:00', '2026-12-25 12:35:00']],
  ['0 3 * * 7', ['2026-12-27 03:00:00', '2027-01-03 03:00:00']],
  ['0 3 * * sat-sun', ['2026-12-26 03:00:00', '2026-12-27 03:00:00']],
  // Either the date or the weekday will do.
  ['0 0 1 * MON', ['2026-12-28 00:00:00', '2027-01-01 00:00:00']],
  ['0 3 * * * 15,45', ['2026-12-26 03:00:15', '2026-12-26 03:00:45']],
  ['@monthly', ['2027-01-01 00:00:00', '2027-02-01 00:00:00']],
])('cron: %s', (cron, expected) => {
  expect(nextTimes({ cron }, 2).map(shown)).toEqual(expected);
});

test('once has one time, in any form or in its own', () => {
  for (const keys of [
    { once: '2027-04-22T20:21:00' },
    { once: '2027-04-22 20:21' },
    { once: '22.04.27 (08:21 PM)', once_fmt: '%d.%m.%y (%I:%M %p)' },
    { once: '202704222021', once_fmt: '%Y%m%d%H%M' },
  ])
    expect(nextTimes(keys, 2).map(shown)).toEqual(['2027-04-22 20:21:00', undefined]);
});

describe.each([{ when: '2:30am' }, { cron: '30 2 * * *' }, { cron: '30 2,2 * * *' }])(
  '%j',
  (keys) => {
    test.each([
      ['2027-03-27 12:00', ['2027-03-28', '2027-03-29']],
      ['2027-10-30 12:00', ['2027-10-31', '2027-11-01']],
    ])('runs once on the night after %s, when the clocks change', (from, days) => {
      expect(nextTimes(keys, 2, from).map((time) => shown(time).slice(0, 10))).toEqual(days);
    });
  },
);

test.each([
  [{ range: { start: '8am', end: '5pm' } }, ['17:00:00', '08:00'], ['07:59', '17:00:01']],
  [{ range: { start: '8am', end: '5pm', invert: 'yes' } }, ['07:59'], ['12:00']],
  [{ range: { start: '10pm', end: '2am' } }, ['23:00', '01:00'], ['12:00']],
  [{ skip_during_range: { start: 'Friday 5pm', end: 'Monday 8am' } }, ['16:00'], ['18:00']],
  [{ after: '2026-12-25 10:00', until: '12/25/2026 2pm' }, ['12:00'], ['09:00', '14:00']],
  [{ after: '10am', until: '2pm' }, ['12:00'], ['09:00', '15:00']],
  [{ range: { start: '8am', end: '9am' }, after: '2020-01-01' }, ['08:30'], ['12:00']],
])('%j lets a job run at %j and not at %j', (keys, allowed, barred) => {
  const job = read({ minutes: 1, ...keys });
  const runs = (time) => !job.barAt(Date.parse(`2026-12-25 ${time}`));
  expect([...allowed, ...barred].filter(runs)).toEqual(allowed);
});

test.each([
  [{ when: 1020 }, /when:0: expected a time in quotes/],
  [{ when: 'Mondya 5pm' }, /'Mondya 5pm' is not a time/],
  [{ when: 'Monday Tuesday' }, /is not a time/],
  [{ when: '2027-02-30' }, /no such time/],
  [{ when: '25:00' }, /no such time/],
  [{ once: '5pm' }, /needs a date/],
  [{ once: '2027', once_fmt: '%j' }, /cannot have %j/],
  [{ cron: '61 * * * *' }, /not a cron expression/],
  [{ cron: '0 0 30 2 *' }, /no date fits/],
  [{ cron: '2027-01-01T00:00:00' }, /not a cron expression/],
  [{ hours: 1, cron: '* * * * *' }, /hours and cron cannot be used together/],
  [{ seconds: 0 }, /a second or more/],
  [{ seconds: 'soon' }, /seconds: expected a number/],
  [{ splay: { start: 5, end: 1 } }, /splay: its end is before/],
  [{ range: { start: '2027-01-02', end: '2027-01-01' } }, /does not end after/],
  [{ range: { start: '8am', end: '2027-01-01' } }, /same form/],
  [{ function: null }, /function: expected the name/],
  [{ hours: 1, returner: '../redis' }, /expected a returner's name/],
  [{ hours: 1, return_job: 'nocache' }, /nocache is not supported/],
  [{ enabeld: false }, /did you mean 'enabled'/],
  [{ job_kwargs: 1 }, /did you mean 'kwargs'/],
  [{ args: ['x'.repeat(2 ** 20)] }, /over the limit/],
])('a job with fault %# is refused', (keys, message) => {
  expect(() => read(keys)).toThrow(message);
});

test('units add up, and an unknown key is warned of', () => {
  const warn = vi.fn();
  const job = read({ days: 1, minutes: '2', note: 1, _seconds: 9 }, warn);
  expect(job.timing).toEqual({ everyMs: 86_520_000 });
  expect(warn.mock.calls.flat()).toEqual(["unknown key 'note'"]);
});

test("a schedule's settings reach its jobs, and a bad job leaves the others", () => {
  const job = { function: 'test.ping', hours: 1 };
  const given = {
    enabled: 'no',
    splay: 9,
    bad: 'text',
    a: job,
    b: { ...job, splay: 2, enabled: true },
    c: { ...job, splay: false, note: 'mine' },
  };
  const logged = [];
  const log = logTo('warn', (_, text) => logged.push(text));
  const { jobs, faults } = readSchedule(toValue(given), new Dict(), log);
  expect([...jobs.values()].map(({ splay, enabled }) => [splay.end, enabled])).toEqual([
    [9, false],
    [2, false],
    [0, false],
  ]);
  expect([...faults]).toEqual([['bad', 'expected a mapping with a function']]);
  expect(logged).toContain("the scheduled job c: unknown key 'note'");
});

test('a time is read back from any usual form, and other text is refused plainly', () => {
  const formats = [
    '%FT%T',
    '%a %b %e %Y %T',
    '%m/%d/%Y %r',
    '%A, %-d %B %Y %T',
    '%b %d, %Y %-I:%M:%S%P',
  ];
  fc.assert(
    fc.property(
      fc.integer({ min: 0, max: 4e9 }),
      fc.constantFrom(...formats),
      (seconds, format) => {
        const [time] = nextTimes({ once: strftime(seconds, format) }, 1, '1960-01-01');
        expect(shown(time)).toBe(shown(seconds * 1000));
      },
    ),
    { seed: 1 },
  );
  fc.assert(
    fc.property(fc.stringMatching(/^[\d:/ apmt-]{0,16}$/), (text) => {
      try {
        expect(parseMoment(text).hour).toBeLessThan(24);
      } catch (error) {
        if (!(error instanceof BrineError)) throw error;
      }
    }),
    { seed: 1 },
  );
});
