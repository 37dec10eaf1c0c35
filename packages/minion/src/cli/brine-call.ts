import { resolve } from 'node:path';
import { parseCall, type Call } from '@brine/common/cli/arguments.ts';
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
import {
  addReturnerOptions,
  parseMapping,
  returnToIn,
} from '@brine/common/cli/returner-options.ts';
import type { ReturnerFlags } from '@brine/common/cli/returner-options.ts';
import { terminalLog } from '@brine/common/cli/terminal-log.ts';
import { BadConfig } from '@brine/common/config/faults.ts';
import { loadMinionConfig, withSettings } from '@brine/common/config/minion.ts';
import { BrineError, isExpected, messageOf } from '@brine/common/errors/error.ts';
import type { Log } from '@brine/common/log/log.ts';
import { newJid } from '@brine/common/protocol/jid.ts';
import { BadArguments } from '@brine/common/registry/bind-arguments.ts';
import { NotAvailable } from '@brine/common/registry/registry.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { VERSION } from '@brine/common/version.ts';
import { runCall, type Result } from '../context/run-job.ts';
import { checkId, minionId } from '../enrolment/minion-id.ts';
import type { Context } from '../define/context.ts';
import { builtInFunctions } from '../functions/built-in.ts';
import { standingReturners } from '../jobs/lazy-returners.ts';
import { runOutsideDaemon, type OutsideDaemonSetup } from '../jobs/outside-daemon.ts';
import { withAddresses } from './with-addresses.ts';

const EXIT_NOT_AVAILABLE = 255;

interface Flags extends CommonFlags, OutputFlags, ReturnerFlags {
  readonly local?: boolean;
  readonly id?: string;
  readonly master?: string;
  readonly fileRoot?: string[];
  readonly pillarRoot?: string[];
  readonly grains?: boolean;
  readonly doc?: boolean;
  readonly retcodePassthrough?: boolean;
  readonly setMetadata?: Dict;
  readonly untyped?: string[];
}

const another = (folder: string, earlier: string[] = []): string[] => [...earlier, folder];

function parseCommandLine(): { flags: Flags; call: Call } {
  const program = createProgram('brine-call', 'Run a function on this host.')
    .usage('[options] FUNCTION [ARGUMENT...] [KEY=VALUE...]')
    .argument('[words...]')
    .option('--local', 'use the trees on this host, and no master')
    .option('--file-root <dir>', 'a folder of the state tree; implies --local', another)
    .option('--pillar-root <dir>', 'a folder of the pillar tree; implies --local', another)
    .option('--id <id>', "this minion's id, in place of the config's")
    .option('--master <host>', "the master, in place of the config's")
    .option('-g, --grains', 'show the grains')
    .option('-d, --doc', 'describe the functions named, or all')
    .option('--retcode-passthrough', "exit with the function's own return code")
    .option('--set-metadata <mapping>', 'labels of your own, for the returners', parseMapping);
  addOutputOptions(addNoParse(addReturnerOptions(program))).addHelpText(
    'after',
    '\nExamples:\n  brine-call pillar.items\n  brine-call --local state.apply web test=True',
  );
  const flags = program.parse().opts<Flags>();
  const [fun, ...words] = [
    ...(flags.grains ? ['grains.items'] : flags.doc ? ['sys.doc'] : []),
    ...program.args,
  ];
  if (fun === undefined)
    throw new Exit(`name a function\n${program.helpInformation()}`, EXIT_NO_FUNCTION);
  return { flags, call: parseCall(fun, words, flags.untyped) };
}

function settingsOf({ local, id, master, fileRoot, pillarRoot }: Flags): Dict {
  const roots = (folders: string[] | undefined): Dict | undefined =>
    folders && dict({ base: folders.map((folder) => resolve(folder)) });
  const file_client = local || fileRoot || pillarRoot ? 'local' : undefined;
  return dict({
    id,
    master,
    file_client,
    file_roots: roots(fileRoot),
    pillar_roots: roots(pillarRoot),
  });
}

async function joinMaster(setup: OutsideDaemonSetup, log: Log): Promise<OutsideDaemonSetup> {
  const { id, loaded } = setup;
  checkId(id);
  const { MasterLink } = await import('../link/master-link.ts');
  const link = new MasterLink({ id, role: 'call', config: loaded.config, journal: 'none', log });
  const { settings } = await link.connect().catch((error) => {
    throw new BrineError(`${messageOf(error)}\nTo run without a master, add --local.`);
  });
  return { ...setup, link, loaded: withSettings(loaded, settings) };
}

async function main(): Promise<number> {
  const { flags, call } = parseCommandLine();
  const options = { lenient: call.fun === 'state.check' };
  const written = loadMinionConfig(flags.configDir, options);
  const loaded = await withAddresses(withSettings(written, settingsOf(flags), options), options);
  const { config, refusals } = loaded;
  // A refused setting may be the one that authenticates the master.
  if (refusals.length > 0 && config.file_client !== 'local') throw new BadConfig(refusals);
  const printer = new Printer(flags, config);
  const log = terminalLog(flags.logLevel ?? config.log_level, printer.status);
  for (const warning of loaded.warnings) log.warn(warning);
  const alone: OutsideDaemonSetup = {
    id: (await minionId(config)).id,
    loaded,
    log,
    program: 'salt-call',
  };
  const setup = config.file_client === 'local' ? alone : await joinMaster(alone, log);

  try {
    const hooks = {
      jid: newJid(),
      progress: (text: string) => printer.status.show(text),
    };
    const show = ({ value, out, retcode }: Result): Promise<void> =>
      printer.result(dict({ local: value }), out, retcode !== 0);
    const standing = options.lenient ? [] : standingReturners(config);
    const returnTo = returnToIn({ ...flags, return: flags.return ?? standing });
    async function run(context: Context): Promise<Result> {
      if (!returnTo?.names.length) return runCall(context, call);
      const { callWithReturners } = await import('./call-returners.ts');
      return callWithReturners(setup, context, {
        call,
        returnTo,
        metadata: flags.setMetadata,
        show,
      });
    }
    const result = await runOutsideDaemon(setup, hooks, run);
    if (!returnTo?.names.length) await show(result);
    const { retcode } = result;
    printer.explainVersion(call.fun, `Brine's own version is ${VERSION}.`);
    // An exit status has eight bits, and 256 must not read as success.
    return retcode === 0 ? 0 : (flags.retcodePassthrough && retcode & 0xff) || 1;
  } catch (error) {
    if (error instanceof NotAvailable) throw new Exit(error.message, EXIT_NOT_AVAILABLE);
    if (error instanceof BadArguments || !isExpected(error)) throw error;
    throw new BrineError(`Error running '${call.fun}': ${messageOf(error)}`);
  } finally {
    printer.status.clear();
    await setup.link?.close();
  }
}

runMain(main, completeCalls(builtInFunctions));
