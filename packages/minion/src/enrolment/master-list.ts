import type { MinionConfig } from '@brine/common/config/minion.ts';

/** How long a master has to answer before the next is asked too. */
const HEAD_START_MS = 1500;

export function inOrderOfTrial({ master, random_master, master_shuffle }: MinionConfig): string[] {
  const masters = [master].flat();
  if (!random_master && !master_shuffle) return masters;
  return masters
    .map((name) => ({ name, rank: Math.random() }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ name }) => name);
}

/**
 * Asks masters in order, without waiting long for one that is frozen or cut off. Gives the first
 * answer, or undefined when all have failed.
 */
export async function firstToAnswer<T>(
  masters: readonly string[],
  ask: (master: string, signal: AbortSignal) => Promise<T>,
  onFault: (master: string, error: unknown) => void,
): Promise<{ master: string; answer: T } | undefined> {
  const over = new AbortController();
  const waiting = [...masters];
  let [unanswered, timer]: [number, NodeJS.Timeout?] = [masters.length];
  try {
    return await new Promise((resolve) => {
      function askNext(): void {
        clearTimeout(timer);
        const master = waiting.shift();
        if (master === undefined) return;
        timer = setTimeout(askNext, HEAD_START_MS);
        ask(master, over.signal).then(
          (answer) => resolve({ master, answer }),
          (error) => {
            if (over.signal.aborted) return;
            onFault(master, error);
            if (--unanswered === 0) resolve(undefined);
            else askNext();
          },
        );
      }
      askNext();
    });
  } finally {
    clearTimeout(timer);
    over.abort();
  }
}
