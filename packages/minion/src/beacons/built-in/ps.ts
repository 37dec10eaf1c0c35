import { Dict } from '@brine/common/values/value.ts';
import { processIds, readProcess, readProcessFile } from '../../host/processes.ts';
import type { OpenSource } from '../source.ts';

/**
 * Which of `wanted` are the names of processes. The kernel cuts a long name short, and only then is
 * the command line read, since that read can block.
 */
function namesRunning(wanted: readonly string[]): Set<string | undefined> {
  const names = processIds().map((pid) => {
    const short = readProcessFile(pid, 'comm')?.slice(0, -1);
    const mayBeCut = short && wanted.some((name) => name !== short && name.startsWith(short));
    return mayBeCut ? readProcess(pid)?.name : short;
  });
  return new Set(names);
}

export const open: OpenSource<'ps'> = ({ processes }) => ({
  samples: true,
  async poll() {
    const running = namesRunning(processes.map(([name]) => name));
    return processes.flatMap(([name, toTell]) => {
      const isRunning = running.has(name);
      if (isRunning !== (toTell === 'running')) return [];
      return new Dict([[name, isRunning ? 'Running' : 'Stopped']]);
    });
  },
});
