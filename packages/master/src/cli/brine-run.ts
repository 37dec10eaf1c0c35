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
import { operator } from '../access/principal.ts';
import { withLocalParts } from '../operations/local.ts';
import { builtInRunners } from '../runners/built-in.ts';
import { runRunner } from '../runners/run.ts';
import { loadConfigFor } from './load-config.ts';
import { parseDuration } from './target-options.ts';

interface Flags extends CommonFlags, OutputFlags {
  readonly doc?: boolean;
  readonly timeout?: number;
  readonly untyped?: string[];
}

async function main(): Promise<number> {
  const program = createProgram('brine-run', 'Run a function on the master.')
    .usage('[options] FUNCTION [ARGUMENT...] [KEY=VALUE...]')
    .argument('[words...]')
    .option('-d, --doc', 'describe the functions named, or all')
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
  const {
    value,
    retcode = 0,
    out,
  } = await withLocalParts({ loaded: { ...loaded, config }, log, principal: operator() }, (parts) =>
    runRunner({ ...parts, printer, jid: newJid() }, call),
  );
  if (value !== undefined) await printer.result(value, out);
  return retcode;
}

runMain(main, completeCalls(builtInRunners));
