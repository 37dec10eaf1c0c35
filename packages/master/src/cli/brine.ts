import { Option, type Command } from 'commander';
import { parseCalls } from '@brine/common/cli/arguments.ts';
import { addOutputOptions, Printer, type OutputFlags } from '@brine/common/cli/printer.ts';
import {
  addNoParse,
  createProgram,
  Exit,
  EXIT_NO_FUNCTION,
  runMain,
} from '@brine/common/cli/program.ts';
import type { CommonFlags } from '@brine/common/cli/program.ts';
import {
  addReturnerOptions,
  parseMapping,
  returnToIn,
} from '@brine/common/cli/returner-options.ts';
import type { ReturnerFlags } from '@brine/common/cli/returner-options.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { someOf } from '@brine/common/text/some-of.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { withAdviceIfLost, publish } from '../client/jobs.ts';
import { MasterClient } from '../client/master-client.ts';
import type { View } from '../control/rollout-record.ts';
import type { RolloutRequest } from '../control/rollouts.ts';
import type { Publication, Published } from '../control/service.ts';
import { JobReport } from '../output/job-report.ts';
import { interruptibly, NOT_ALL_SUCCEEDED, showJob, withTargeted } from '../output/show-job.ts';
import { addBatchOptions, batchTermsOf, type BatchFlags } from './batch-options.ts';
import { loadConfigFor } from './load-config.ts';
import { addTargetOptions, parseCount, parseDuration, targetOf } from './target-options.ts';

interface Flags extends CommonFlags, OutputFlags, BatchFlags, ReturnerFlags {
  readonly metadata?: Dict;
  readonly timeout?: number;
  readonly deliverWithin?: number;
  readonly async?: boolean;
  readonly static?: boolean;
  readonly subset?: number;
  readonly previewTarget?: boolean;
  readonly summary?: boolean;
  readonly verbose?: boolean;
  readonly progress?: boolean;
  readonly showJid?: boolean;
  readonly showTimeout?: boolean;
  readonly hideTimeout?: boolean;
  readonly doc?: boolean;
  readonly untyped?: string[];
}

function parseCommandLine(): Command {
  const program = createProgram('brine', 'Run a function on the minions that match a target.')
    .usage('[options] TARGET FUNCTION [ARGUMENT...] [KEY=VALUE...]')
    .argument('[words...]');
  addTargetOptions(program)
    .option(
      '--deliver-within <time>',
      'also reach minions that connect within 15m, 2h, 7d…',
      parseDuration,
    )
    .option('--subset <n>', 'run on n of the minions, at random', parseCount)
    .option('--metadata <mapping>', 'labels of your own, for the job and its events', parseMapping)
    .option('--preview-target', 'list the minions that match, and run nothing')
    .option('--async', 'print the jid, and do not wait')
    .option('-s, --static', 'print all answers together, at the end')
    .option('--summary', 'end with a count of the answers')
    .option('-v, --verbose', 'show the jid, and name the minions in the summary')
    .option('-p, --progress', 'show a bar of how many minions are done, on stderr')
    .option('--show-jid', 'show the jid')
    .option('--hide-timeout', 'leave out minions that do not return; the exit code still tells')
    .addOption(new Option('--show-timeout').hideHelp())
    .option('-d, --doc', 'describe the functions named after the target, or all');
  return addOutputOptions(addNoParse(addBatchOptions(addReturnerOptions(program))))
    .addHelpText(
      'after',
      "\nExamples:\n  brine '*' test.ping\n  brine -G os:Debian cmd.run uptime\n  brine 'web*' state.apply nginx test=True\n  brine -b 10% --failhard 'web*' state.apply",
    )
    .parse();
}

async function reportSent(
  printer: Printer,
  { jid, missing, unreached }: Published,
): Promise<number> {
  if (jid !== null) {
    printer.remark(`Executed command with job ID: ${jid}`);
    if (!printer.forPeople) await printer.result(dict({ jid }));
  }
  const without = [...missing, ...unreached];
  if (without.length > 0)
    throw new Exit(`Not connected, so not sent the job: ${someOf(without)}`, 1);
  return 0;
}

const viewOf = (flags: Flags, config: MasterConfig): View => ({
  together: Boolean(flags.static),
  hideAbsent: flags.hideTimeout ?? !(flags.showTimeout ?? config.show_timeout),
  summary: flags.summary ?? config.cli_summary,
  verbose: Boolean(flags.verbose),
  showJid: flags.showJid ?? config.show_jid,
  progress: flags.progress,
});

interface Session {
  readonly master: MasterClient;
  readonly printer: Printer;
  readonly view: View;
  readonly waits: boolean;
}

async function runJob(
  { master, printer, view, waits }: Session,
  request: Publication,
): Promise<number> {
  const published = await publish(master, request);
  return withTargeted(printer, published, async () => {
    if (!waits) return reportSent(printer, published);
    const { jid, minions, missing } = published;
    const report = new JobReport(printer, minions.length + missing.length, view);
    if (jid !== null) report.introduce(jid);
    await showJob(master, printer, published, report);
    report.summarise();
    if (!report.succeeded) throw new Exit(NOT_ALL_SUCCEEDED, 1);
    return 0;
  });
}

async function runRollout(
  { master, printer, view, waits }: Session,
  request: RolloutRequest,
): Promise<number> {
  const { howToReturn, showRollout } = await import('../output/show-rollout.ts');
  const advice = "The rollout may have started; see 'brine-run rollouts.list'.";
  const asked = withAdviceIfLost(master.ask('startRollout', { ...request, view }), advice);
  const { id, ...started } = await interruptibly(printer, advice, asked);
  return withTargeted(printer, started, () => {
    if (id !== null && waits) return showRollout(master, printer, id);
    if (id !== null) process.stderr.write(`${howToReturn(id)}\n\n`);
    return reportSent(printer, { ...started, jid: id });
  });
}

async function main(): Promise<number> {
  const program = parseCommandLine();
  const flags = program.opts<Flags>();
  const [text = flags.doc ? '*' : undefined, ...rest] = program.args;
  const [fun, ...words] = flags.doc ? ['sys.doc', ...rest] : rest;
  if (text === undefined || (fun === undefined && !flags.previewTarget)) {
    throw new Exit(
      `name a target and a function\nUsage: brine ${program.usage()}`,
      EXIT_NO_FUNCTION,
    );
  }
  const { config } = await loadConfigFor('socket', flags.configDir);
  const printer = new Printer(flags, config);
  const master = new MasterClient(config);
  const target = targetOf(program, text);

  if (flags.previewTarget || fun === undefined) {
    const targeted = await master.ask('preview', target);
    return withTargeted(printer, { ...targeted, missing: [] }, () =>
      printer.result(targeted.minions).then(() => 0),
    );
  }
  const request = {
    ...target,
    calls: parseCalls(fun, words, flags.untyped),
    timeoutMs: flags.timeout ?? Math.ceil(config.timeout * 1000),
    deliverWithinMs: flags.deliverWithin,
    subset: flags.subset,
    returnTo: returnToIn(flags),
    metadata: flags.metadata,
  };
  const session = { master, printer, view: viewOf(flags, config), waits: !flags.async };
  const terms = await batchTermsOf(flags, config, printer, async () =>
    Math.min((await master.ask('preview', target)).minions.length, flags.subset ?? Infinity),
  );
  const ran = terms ? runRollout(session, { ...request, ...terms }) : runJob(session, request);
  return ran.finally(() => {
    if (!flags.async) printer.explainVersion(fun, "For Brine's own, run test.versions_report.");
  });
}

runMain(main, async (cursor) => (await import('./complete-target.ts')).completeJob(cursor));
