import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

const CHECK_MS = 10_000;
const IDLE_UTILIZATION = 0.02;
const WORTHWHILE_BYTES = 2 ** 20;

/** V8 shrinks its heap only in a collection that is told to, and an idle process has none. */
function compactHeap(): void {
  const flags = ['expose-gc', 'optimize-for-size', 'compact-on-every-full-gc'];
  for (const flag of flags) setFlagsFromString(`--${flag}`);
  // The first frees what the second then packs together.
  runInNewContext('gc(); gc()');
  for (const flag of flags) setFlagsFromString(`--no-${flag}`);
}

/** Keeps a daemon small. Whatever takes long runs in its workers, which none of this touches. */
export function keepSmall(): void {
  // Using the optimising compiler once maps 4 MB of Node's code for good.
  setFlagsFromString('--no-opt');
  let settled = 0;
  let last = performance.eventLoopUtilization();
  setInterval(() => {
    const isIdle = performance.eventLoopUtilization(last).utilization < IDLE_UTILIZATION;
    settled = Math.min(settled, process.memoryUsage.rss());
    if (isIdle && process.memoryUsage.rss() > settled + WORTHWHILE_BYTES) {
      compactHeap();
      settled = process.memoryUsage.rss();
    }
    last = performance.eventLoopUtilization();
  }, CHECK_MS);
}
