import { expect, test } from 'vitest';
import { Fleet, freePort, run } from '../support/fleet.ts';
import { stoppedAfter } from '../support/jobs.ts';
import { need } from '../support/needs.ts';
import { enrol, knock, newKeys } from '../support/peer.ts';

test('the master serves its figures to Prometheus, on loopback', async (t) => {
  need(t, 'ss');
  const metrics_port = await freePort();
  const fleet = await stoppedAfter(
    t,
    Fleet.start({ web: {}, gone: {} }, {}, { config: { metrics_port } }),
  );
  await fleet.minion('gone').stop();
  await fleet.brine('web', 'test.ping');
  await fleet.brine('web', 'no.such');
  await enrol(fleet, 'web', newKeys());
  await knock(fleet, { version: 1 });

  const response = await fetch(`http://127.0.0.1:${metrics_port}/metrics`);
  expect(response.headers.get('content-type')).toContain('text/plain');
  expect((await response.text()).split('\n')).toEqual(
    expect.arrayContaining([
      'brine_minions_connected 1',
      'brine_minions_accepted 2',
      'brine_jobs_total 2',
      'brine_returns_total{outcome="succeeded"} 1',
      'brine_returns_total{outcome="failed"} 1',
      'brine_return_latency_seconds_bucket{le="300"} 2',
      'brine_render_seconds_count{kind="compile"} 2',
      'brine_refusals_total{of="key"} 1',
      'brine_refusals_total{of="enrolment"} 1',
      'brine_refusals_total{of="session"} 0',
      expect.stringMatching(/^brine_store_commit_seconds_count [1-9]/),
      expect.stringMatching(/^process_resident_memory_bytes [1-9]/),
    ]),
  );
  expect((await fetch(`http://127.0.0.1:${metrics_port}/`)).status).toBe(404);
  const { stdout } = await run(['ss', '-Hltn', `sport = ${metrics_port}`]);
  expect(stdout.trim().split(/\s+/)[3]).toBe(`127.0.0.1:${metrics_port}`);
});
