import { writeSync } from 'node:fs';

const underWay = new Set<() => readonly string[]>();
let write = (text: string): void => void writeSync(2, `${text}\n`);

/** Adds to what SIGUSR1 reports, until the function that it gives is called. Name no secret. */
export function noteActivity(describe: () => readonly string[]): () => void {
  underWay.add(describe);
  return () => void underWay.delete(describe);
}

/** Where the report goes in place of stderr. */
export function reportActivityTo(log: (text: string) => void): void {
  write = log;
}

/** Has SIGUSR1 say what this process is doing. The launcher keeps Node from opening its debugger. */
export function reportActivityOnSignal(name: string): void {
  process.on('SIGUSR1', () => {
    const megabytes = Math.round(process.memoryUsage.rss() / 2 ** 20);
    const heading = `SIGUSR1: ${name} (pid ${process.pid}) has run for ${Math.round(process.uptime())} s, and holds ${megabytes} MB`;
    write([heading, ...[...underWay].flatMap((describe) => describe())].join('\n'));
  });
}
