// Parses a router's table at growing sizes. The aim is 1,000,000 routes in under 5 s, and linear growth.
import { parseRoutes } from '../packages/minion/src/host/network/parse-routes.ts';
import { routeRows } from '../packages/minion/src/host/network/route-rows.ts';
import { cpuMs } from './timing.ts';

const AIM_MS = 5000;

/** Every tenth route has two hops. */
function line(i: number): string {
  const prefix = `${11 + (i >> 16)}.${(i >> 8) & 255}.${i & 255}.0/24`;
  if (i % 10 !== 0) return `${prefix} via 192.0.2.${i % 200} dev eth1 proto bird metric 32 \n`;
  const hops = [1, 2].map((n) => `\tnexthop via 192.0.2.${n} dev eth${n} weight ${n} \n`);
  return `${prefix} proto bird metric 32 \n${hops.join('')}`;
}

function measure(count: number): void {
  const text = Array.from({ length: count }, (_, i) => line(i)).join('');
  const start = cpuMs();
  const routes = parseRoutes(text, 4, console.error);
  const parsed = cpuMs() - start;
  const rows = routeRows(routes);
  const whole = cpuMs() - start;
  console.log(
    `${routes.length} routes: parsed in ${parsed.toFixed(0)} ms (${((parsed * 1000) / count).toFixed(2)} µs each); as ${rows.length} rows in ${whole.toFixed(0)} ms`,
  );
  if (parsed > AIM_MS || routes.length !== count) process.exitCode = 1;
}

for (const count of [125_000, 250_000, 500_000, 1_000_000]) measure(count);
