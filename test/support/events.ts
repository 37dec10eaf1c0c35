import { start, until, type Host } from './fleet.ts';

/** Starts `brine-run state.event` on a master, and waits until it is listening. */
export async function listen(master: Host, ...args: string[]) {
  const running = start(master.command('brine-run', '-l', 'info', 'state.event', ...args));
  await until('it listens', () => running.seen.stderr.includes('listening for'));
  /** The events so far whose tags match. */
  const heard = (pattern = /./) =>
    running.seen.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => line.split('\t'))
      .filter(([tag]) => pattern.test(tag!))
      .map(([tag, json]) => ({ tag: tag!, data: JSON.parse(json!) }));
  return {
    ...running,
    heard,
    /** Waits for at least `count` events whose tags match, and gives them. */
    async hears(pattern: RegExp, count = 1) {
      await until(`it hears ${count} of ${pattern}`, () => heard(pattern).length >= count);
      return heard(pattern);
    },
    warnsOfGap: () =>
      until('it warns', () => running.seen.stderr.includes('events may have been missed')),
    stop: () => (running.child.kill('SIGKILL'), running.done),
  };
}

export type Ear = Awaited<ReturnType<typeof listen>>;
