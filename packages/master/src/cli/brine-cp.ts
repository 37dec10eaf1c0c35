import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { Option } from 'commander';
import { addOutputOptions, Printer, type OutputFlags } from '@brine/common/cli/printer.ts';
import {
  createProgram,
  Exit,
  EXIT_NO_FUNCTION,
  runMain,
  type CommonFlags,
} from '@brine/common/cli/program.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { publish } from '../client/jobs.ts';
import { MasterClient } from '../client/master-client.ts';
import { JobReport } from '../output/job-report.ts';
import { showJob, withTargeted } from '../output/show-job.ts';
import { loadConfigFor } from './load-config.ts';
import { addTargetOptions, targetOf } from './target-options.ts';

/** The content travels in the job, and is stored with it. */
const MAX_BYTES = 32 * 2 ** 20;

/** Each file under the sources, by its name at the destination. A folder's name ends in a slash. */
function gather(sources: readonly string[]): { files: Dict; modes: Dict } {
  const [files, modes] = [new Dict(), new Dict()];
  let total = 0;
  function add(path: string, name: string): void {
    const stats = statSync(path);
    const key = stats.isDirectory() ? `${name}/` : name;
    if (files.has(key)) throw new BrineError(`two sources are both named ${name}`);
    if (!stats.isDirectory() && !stats.isFile())
      throw new BrineError(`${path} is not a regular file`);
    total += stats.size;
    if (total > MAX_BYTES) {
      throw new BrineError(
        `that is over the limit of ${MAX_BYTES} bytes; put it in file_roots, and use cp.get_file`,
      );
    }
    files.set(key, stats.isFile() ? readFileSync(path) : '');
    modes.set(key, stats.mode & 0o777);
    for (const entry of stats.isFile() ? [] : readdirSync(path))
      add(join(path, entry), join(name, entry));
  }
  for (const source of sources) add(source, basename(resolve(source)));
  return { files, modes };
}

async function main(): Promise<number> {
  const program = createProgram('brine-cp', 'Copy files and folders from this host to minions.')
    .usage('[options] TARGET SOURCE... DESTINATION')
    .argument('[words...]')
    // These choose between Salt's ways of sending. Brine has one, which does what they all do.
    .addOption(new Option('--chunked').hideHelp())
    .addOption(new Option('-n, --no-compression').hideHelp());
  addOutputOptions(addTargetOptions(program))
    .addHelpText('after', "\nExample:\n  brine-cp 'web*' motd /etc/motd")
    .parse();
  const flags = program.opts<CommonFlags & OutputFlags & { timeout?: number }>();
  const [text, ...sources] = program.args;
  const destination = sources.pop();
  if (text === undefined || destination === undefined || sources.length === 0) {
    throw new Exit(
      `name a target, a source and a destination\nUsage: brine-cp ${program.usage()}`,
      EXIT_NO_FUNCTION,
    );
  }
  const { config } = await loadConfigFor('socket', flags.configDir);
  const printer = new Printer(flags, config);
  const master = new MasterClient(config);
  const { files, modes } = gather(sources);
  const published = await publish(master, {
    ...targetOf(program, text),
    calls: [{ fun: 'cp.recv', args: [files, destination], kwargs: dict({ modes }) }],
    timeoutMs: flags.timeout ?? Math.ceil(config.timeout * 1000),
  });
  return withTargeted(printer, published, async () => {
    const targeted = published.minions.length + published.missing.length;
    const report = new JobReport(printer, targeted, { together: true, hideAbsent: false });
    await showJob(master, printer, published, report);
    return Number(!report.succeeded);
  });
}

runMain(main, async (cursor) => (await import('./complete-target.ts')).completeCopy(cursor));
