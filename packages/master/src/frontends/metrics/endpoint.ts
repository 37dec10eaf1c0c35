import { once } from 'node:events';
import { createServer } from 'node:http';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { momentOfJid } from '@brine/common/protocol/jid.ts';
import type { JobParts } from '../../jobs/publisher.ts';
import { measurements } from '../../measurements.ts';

const SECONDS = [0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 60, 300, 1800];
const REFUSALS = ['key', 'enrolment', 'connection', 'login', 'session'];
const OUTCOMES = ['succeeded', 'failed', 'interrupted'];
const MAX_CONNECTIONS = 64;
const IDLE_MS = 10_000;

/** No label holds a minion's or an operator's text, so the number of series is fixed. */
function createRegistry({ presence, keyring }: JobParts): Registry {
  const registry = new Registry();
  const named = (
    name: string,
    help: string,
  ): { name: string; help: string; registers: Registry[] } => ({
    name: `brine_${name}`,
    help,
    registers: [registry],
  });
  function gauge(name: string, help: string, read: () => number): Gauge {
    return new Gauge({
      ...named(name, help),
      collect(): void {
        this.set(read());
      },
    });
  }
  function counter(name: string, help: string, label: string, values: string[]): Counter {
    const made = new Counter({ ...named(name, help), labelNames: [label] });
    for (const value of values) made.labels(value).inc(0);
    return made;
  }
  const seconds = (name: string, help: string, labelNames: string[] = []): Histogram =>
    new Histogram({ ...named(`${name}_seconds`, help), labelNames, buckets: SECONDS });

  collectDefaultMetrics({ register: registry });
  gauge(
    'minions_connected',
    'Minions connected to this master.',
    () => presence.everyReady().length,
  );
  gauge('minions_accepted', 'Accepted keys.', () => keyring.acceptedIds().length);
  const jobs = new Counter(named('jobs_total', 'Jobs published on this master.'));
  const returns = counter('returns_total', 'Returns stored by this master.', 'outcome', OUTCOMES);
  const refusals = counter('refusals_total', 'What this master has refused.', 'of', REFUSALS);
  const faults = new Counter(named('store_failures_total', 'Commits that failed.'));
  const latency = seconds('return_latency', 'From publishing a job to storing a return.');
  const renders = seconds('render', 'Time in a worker.', ['kind']);
  const commits = seconds('store_commit', 'A group of writes, with its wait for the lock.');

  measurements
    .on('job', () => jobs.inc())
    .on('refusal', (of) => refusals.labels(of).inc())
    .on('render', (kind, ms) => renders.labels(kind).observe(ms / 1000))
    .on('commit', (ms, succeeded) => (succeeded ? commits.observe(ms / 1000) : faults.inc()))
    .on('returns', (stored) => {
      for (const { jid, interrupted, success, retcode } of stored) {
        const ended = success && retcode === 0 ? 'succeeded' : 'failed';
        returns.labels(interrupted ? 'interrupted' : ended).inc();
        latency.observe(Math.max(0, Date.now() - momentOfJid(jid)) / 1000);
      }
    });
  return registry;
}

/** Serves `/metrics` for Prometheus. Gives the function that stops it. */
export async function serveMetrics(parts: JobParts, port: number): Promise<() => void> {
  const registry = createRegistry(parts);
  const server = createServer(({ url = '' }, response) => {
    if (url.split('?')[0] !== '/metrics') return void response.writeHead(404).end();
    registry.metrics().then(
      (text) => response.writeHead(200, { 'content-type': registry.contentType }).end(text),
      (error) => response.writeHead(500).end(messageOf(error)),
    );
  }).setTimeout(IDLE_MS);
  server.maxConnections = MAX_CONNECTIONS;
  await once(server.listen(port, parts.config.metrics_interface), 'listening').catch((error) => {
    throw new BrineError(`cannot listen on metrics_port: ${messageOf(error)}`);
  });
  server.on('error', (error) => parts.log.error(`metrics: ${error.message}`));
  return () => server.close().closeAllConnections();
}
