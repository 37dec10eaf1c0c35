import { InvalidArgumentError, Option, type Command } from 'commander';
import { addSpellings, type Printer } from '@brine/common/cli/printer.ts';
import { Exit, EXIT_USAGE } from '@brine/common/cli/program.ts';
import { terminalLog } from '@brine/common/cli/terminal-log.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import type { RolloutRequest } from '../control/rollouts.ts';
import { parseBatchSize } from '../rollouts/batch-size.ts';
import { parseCount, parseDuration } from './target-options.ts';

export interface BatchFlags {
  readonly batch?: string;
  readonly batchWait?: number;
  readonly batchLostWait?: number;
  readonly batchSafeLimit?: number;
  readonly batchSafeSize?: string;
  readonly failhard?: boolean;
  readonly maxFailures?: number;
}

type BatchTerms = Pick<RolloutRequest, 'batch' | 'waitMs' | 'lostWaitMs' | 'maxFailures'>;

function checkBatchSize(text: string): string {
  try {
    parseBatchSize(text);
    return text;
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

const orZero =
  (parse: (text: string) => number) =>
  (text: string): number =>
    /^0+(\.0*)?$/.test(text) ? 0 : parse(text);

export function addBatchOptions(program: Command): Command {
  const batch = new Option('-b, --batch <size>', 'run on this many at a time, such as 5 or 10%');
  addSpellings(program, batch.argParser(checkBatchSize), '--batch-size');
  return program
    .option(
      '--batch-wait <seconds>',
      'pause between one minion and the next in its place',
      orZero(parseDuration),
    )
    .option('--failhard', 'stop a batch run at the first failure')
    .addOption(
      new Option('--max-failures <n>', 'stop a batch run when n minions have failed')
        .argParser(parseCount)
        .conflicts('failhard'),
    )
    .option(
      '--batch-lost-wait <time>',
      'how long minions that are out of touch may hold up a batch run; 10m',
      orZero(parseDuration),
    )
    .option(
      '--batch-safe-limit <n>',
      'run in batches if n or more minions match',
      orZero(parseCount),
    )
    .option('--batch-safe-size <size>', 'the size of those batches; 8', checkBatchSize);
}

function objectToStrayFlags(flags: BatchFlags): void {
  if (flags.maxFailures !== undefined || flags.batchLostWait !== undefined)
    throw new Exit('--max-failures and --batch-lost-wait need -b', EXIT_USAGE);
  if (flags.failhard || flags.batchWait)
    terminalLog().warn('--failhard and --batch-wait have no effect without -b');
}

/** The rollout that the flags ask for, if any. `count` gives the number of targeted minions. */
export async function batchTermsOf(
  flags: BatchFlags,
  config: MasterConfig,
  printer: Printer,
  count: () => Promise<number>,
): Promise<BatchTerms | undefined> {
  const terms = {
    waitMs: flags.batchWait,
    lostWaitMs: flags.batchLostWait,
    maxFailures: flags.maxFailures ?? (flags.failhard || config.failhard ? 1 : undefined),
  };
  if (flags.batch !== undefined) return { ...terms, batch: flags.batch };
  const limit = flags.batchSafeLimit ?? config.batch_safe_limit;
  if (limit === 0) objectToStrayFlags(flags);
  if (limit === 0 || (await count()) < limit) return undefined;
  printer.remark('\nNOTICE: Too many minions targeted, switching to batch execution.');
  return { ...terms, batch: flags.batchSafeSize ?? config.batch_safe_size };
}
