import { parseCall } from '@brine/common/cli/arguments.ts';
import { completeCalls } from '@brine/common/cli/completion/offer.ts';
import { addOutputOptions, Printer, type OutputFlags } from '@brine/common/cli/printer.ts';
import {
  addNoParse,
  createProgram,
  Exit,
  EXIT_NO_FUNCTION,
  runMain,
} from '@brine/common/cli/program.ts';
import type { CommonFlags } from '@brine/common/cli/program.ts';
import { terminalLog } from '@brine/common/cli/terminal-log.ts';
import { newJid } from '@brine/common/protocol/jid.ts';
import { describeAll } from '@brine/common/registry/describe.ts';
import { toValue } from '@brine/common/values/convert.ts';
import { str } from '@brine/common/values/repr.ts';
import { dict } from '@brine/common/values/value.ts';
import { operator } from '../access/principal.ts';
import { withLocalParts } from '../operations/local.ts';
import { builtInRunners } from '../runners/built-in.ts';
import { runRunner } from '../runners/run.ts';
import { loadConfigFor } from './load-config.ts';
import { parseDuration } from './target-options.ts';

interface Flags extends CommonFlags, OutputFlags {
  readonly async?: boolean;
  readonly showJid?: boolean;
  readonly doc?: boolean;
  readonly timeout?: number;
  readonly untyped?: string[];
}

async function main(): Promise<number> {
  const program = createProgram('brine-run', 'Run a function on the master.')
    .usage('[options] FUNCTION [ARGUMENT...] [KEY=VALUE...]')
    .argument('[words...]')
    .option('-d, --doc', 'describe the functions named, or all')
    .option('--async', 'print the jid, and let the function go on in the background')
    .option('--show-jid', 'show the jid')
    .option('-t, --timeout <seconds>', 'how long minions have to take a job', parseDuration);
  addOutputOptions(addNoParse(program))
    .addHelpText(
      'after',
      '\nExamples:\n  brine-run manage.status\n  brine-run jobs.lookup_jid JID\n  brine-run -d jobs',
    )
    .parse();
  const flags = program.opts<Flags>();
  const loaded = await loadConfigFor('all', flags.configDir, {
    lenient: program.args[0] === 'state.check' && !flags.doc,
  });
  const config = {
    ...loaded.config,
    timeout: flags.timeout ? flags.timeout / 1000 : loaded.config.timeout,
  };
  const printer = new Printer(flags, config);
  if (flags.doc) {
    await printer.result(await describeAll(builtInRunners, program.args));
    return 0;
  }
  const [name, ...words] = program.args;
  if (name === undefined)
    throw new Exit("name a function; 'brine-run -d' lists them", EXIT_NO_FUNCTION);

  const log = terminalLog(flags.logLevel, printer.status);
  const call = parseCall(name, words, flags.untyped);
  const jid = newJid();
  if (flags.async) {
    const { launchRunner } = await import('../operations/launch-runner.ts');
    // The runner's process gets the config as it was written.
    if (flags.timeout) loaded.raw.data.set('timeout', toValue(config.timeout));
    const launch = { call, jid, principal: operator(), background: true };
    const started = await launchRunner({ loaded, log }, launch);
    if (started.retcode !== 0) throw new Exit(str(started.value), 1);
    printer.remark(`Running in the background. For the result: brine-run jobs.lookup_jid ${jid}`);
    if (!printer.forPeople) await printer.result(dict({ jid }));
    return 0;
  }
  if (flags.showJid) printer.remark(`jid: ${jid}`);
  const {
    value,
    retcode = 0,
    out,
  } = await withLocalParts({ loaded: { ...loaded, config }, log, principal: operator() }, (parts) =>
    runRunner({ ...parts, printer, jid }, call),
  );
  if (value !== undefined) await printer.result(value, out);
  return retcode;
}

runMain(main, completeCalls(builtInRunners));
