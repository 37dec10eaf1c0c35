import { parseCall } from '@brine/common/cli/arguments.ts';
import { addOutputOptions, Printer, type OutputFlags } from '@brine/common/cli/printer.ts';
import { createProgram, Exit, runProgram, type CommonFlags } from '@brine/common/cli/program.ts';
import { loadMinionConfig } from '@brine/common/config/minion.ts';
import { fileRoots } from '@brine/common/files/file-roots.ts';
import { terminalLog } from '@brine/common/log/terminal-log.ts';
import { newJid } from '@brine/common/protocol/jid.ts';
import { dict } from '@brine/common/values/value.ts';
import { NotAvailable } from '../api/call.ts';
import type { Context } from '../api/context.ts';
import { builtInFunctions } from '../functions/built-in.ts';
import { createGrains } from '../grains/grains.ts';
import { runCall } from '../job.ts';
import { localPillarSource } from '../pillar/local-source.ts';
import { createPillar } from '../pillar/pillar.ts';

runProgram(async () => {
  const program = addOutputOptions(createProgram('brine-call', 'Run a function on this host.'))
    .option('--local')
    .option('--retcode-passthrough')
    .argument('[words...]')
    .parse();
  const flags = program.opts<CommonFlags & OutputFlags & { retcodePassthrough?: boolean }>();
  const [fun = '', ...words] = program.args;
  const loaded = loadMinionConfig(flags.configDir);
  const { config, opts } = loaded;
  const log = terminalLog(flags.logLevel ?? config.log_level);
  for (const warning of loaded.warnings) log.warn(warning);
  const id = config.id ?? 'local';
  opts.set('__cli', 'salt-call').set('file_client', 'local');
  const printer = new Printer(flags, config);
  const context: Context = {
    id,
    config,
    opts,
    log,
    grains: createGrains({ id, loaded, log, announce: async () => {} }),
    pillar: createPillar({ config, source: localPillarSource(() => context), recompiles: false }),
    tree: fileRoots(config),
    saltenv: config.saltenv ?? 'base',
    functions: builtInFunctions,
    caller: 'operator',
    jid: newJid(),
    progress: (text) => printer.status.show(text),
    note: () => {},
  };
  const { value, retcode, out } = await runCall(context, parseCall(fun, words)).catch((error) => {
    throw error instanceof NotAvailable ? new Exit(error.message, 255) : error;
  });
  await printer.result(dict({ local: value }), out, retcode !== 0);
  return flags.retcodePassthrough ? retcode : Number(retcode !== 0);
});
