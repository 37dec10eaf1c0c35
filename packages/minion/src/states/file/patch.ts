import { dirname, isAbsolute, join, resolve } from 'node:path';
import { BrineError } from '@brine/common/errors/error.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { scratchFolder } from '@brine/common/process/full-disk.ts';
import { runProcess, type Ran } from '@brine/common/process/run.ts';
import { scalarText, whole } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import { change, defineState, failed, unchanged } from '../../define/define-state.ts';
import { splitWords } from '../../host/command.ts';
import { bytesOf, contentOf } from '../../host/files/content.ts';
import { withPrivateFolder } from '../../host/files/folders.ts';
import { anyPath } from '../../host/files/parameters.ts';
import { entryAt, isFile, isFolder, statusOf } from '../../host/files/status.ts';
import { unlessBlank } from '../../host/parameters.ts';
import { chooseSource, sourceParameters } from '../../sources/choose.ts';
import { renderFile } from '../../sources/template.ts';
import { templateParameters, templateVariables } from './parameters.ts';

function reportOf({ pid, code, stdout, stderr }: Ran): Dict {
  return dict({
    pid,
    retcode: code,
    stdout: stdout.toString().trimEnd(),
    stderr: stderr.toString().trimEnd(),
  });
}

function commandFor(name: string, options: string, strip: number | undefined): string[] {
  const words = splitWords(options);
  const refused = words.filter((word) => /^(-[Nro]|--(forward|reject-file|output))/.test(word));
  if (refused.length > 0)
    throw new BrineError(`The following CLI options are not allowed: ${refused.join(', ')}`);
  // Of two -p options the later one counts.
  const common = [
    'patch',
    '--force',
    '--reject-file=-',
    '--no-backup-if-mismatch',
    `-p${strip ?? 0}`,
    ...words,
  ];
  return isFolder(name) ? [...common, '-d', name] : [...common, name];
}

type Run = (...flags: string[]) => Promise<Ran>;

async function patchedFiles(name: string, run: Run): Promise<string[]> {
  if (!isFolder(name)) return [name];
  const { stdout } = await run('--dry-run', '--verbose', '--quoting-style=literal');
  const checked = stdout.toString().matchAll(/^checking file (.*)$/gm);
  return Array.from(checked, ([, file = '']) => resolve(name, file));
}

/** `patch` writes new files, without the ACLs and extended attributes of the old ones. */
async function keepingAttributes(paths: string[], run: Run): Promise<Ran> {
  const { readAttributes, restoreAttributes } = await import('@brine/common/files/attributes.ts');
  const isPlain = (path: string): boolean => entryAt(path)?.isFile() ?? false;
  const kept = paths.filter(isPlain).map(readAttributes);
  const ran = await run();
  for (const attributes of kept) {
    if (isPlain(attributes.of)) restoreAttributes(attributes.of, attributes);
  }
  return ran;
}

/** `patch --dry-run` writes no rejects, so this is a real run whose output is thrown away. False if there are none. */
function saveRejects(path: string, run: Run): Promise<boolean> {
  return withPrivateFolder(scratchFolder(), async (folder) => {
    const rejects = join(folder, 'rejects');
    await run(`--output=${join(folder, 'output')}`, `--reject-file=${rejects}`);
    if (!isFile(rejects)) return false;
    await writeAtomic(path, contentOf({ path: rejects }));
    return true;
  });
}

export const patch = defineState({
  summary:
    'Apply a patch to a file or a folder with the `patch` program, unless it is already applied. A patch that does not apply cleanly changes nothing.',
  args: {
    name: anyPath.describe(
      "The absolute path of the file to patch, or of the folder in which the patch's file names are looked up.",
    ),
    ...sourceParameters,
    ...templateParameters,
    options: scalarText
      .default('')
      .describe(
        'More options for `patch`, such as `--ignore-whitespace`. `-N`, `-r`, `-o` and their long forms are refused.',
      ),
    strip: whole
      .optional()
      .describe(
        'How many leading folders to drop from the file names in the patch, as `patch -p` does. Without it, 0.',
      ),
    reject_file: unlessBlank(anyPath).describe(
      'The absolute path of a file in which to save the hunks that do not apply. Its folder must exist.',
    ),
  },
  differences: [
    'A patch that applies with an offset leaves no `NAME.orig`, unless `options` asks for one. Salt leaves one.',
    'In a dry run, `stdout` says `checking file NAME`. In Salt it names a temporary file.',
    '`reject_file` is written only by a real run that fails. Salt also writes it in a dry run, and when the patch is already applied.',
  ],
  async plan(args, context) {
    const { name, template, reject_file } = args;
    if (!isAbsolute(name)) return failed(`${name} is not an absolute path`);
    if (!statusOf(name)) return failed(`${name} does not exist`);
    if (reject_file && !isAbsolute(reject_file))
      return failed(`'${reject_file}' is not an absolute path`);
    if (reject_file && !isFolder(dirname(reject_file))) {
      return failed(
        `Parent directory for reject_file '${reject_file}' either does not exist, or is not a directory`,
      );
    }
    const command = commandFor(name, args.options, args.strip);
    const source = await chooseSource(context, args);
    const file = await source.fetch();
    const templating = template && { template, variables: templateVariables(args) };
    const stdin = bytesOf(templating ? await renderFile(context, file, templating) : file);
    source.release();
    const run: Run = (...flags) =>
      runProcess([...command, ...flags], { stdin, signal: context.signal });
    // A patch that only adds lines could go in twice, so the reverse is tried first, with no fuzz.
    if ((await run('--dry-run', '--reverse', '--fuzz=0')).code === 0)
      return unchanged('Patch was already applied');
    const trial = await run('--dry-run');
    if (trial.code !== 0) {
      if ((await run('--dry-run', '--reverse')).code === 0)
        return unchanged('Patch was already applied');
      const output = `${trial.stdout.toString()}${trial.stderr.toString()}`.trimEnd();
      const comment = `Patch would not apply cleanly, no changes made. Results of dry-run are below.\n\n${output}`;
      if (!reject_file) return failed(comment);
      return change(new Dict(), { would: comment, did: comment, fails: true }, async () => {
        const note = (await saveRejects(reject_file, run))
          ? ` -- saving rejects to file ${reject_file}`
          : '';
        return { result: false, comment: comment + note };
      });
    }
    const comments = { would: 'The patch would be applied', did: 'Patch successfully applied' };
    return change(reportOf(trial), comments, async () => {
      const ran = await keepingAttributes(await patchedFiles(name, run), run);
      const changes = reportOf(ran);
      return ran.code === 0
        ? { changes }
        : { changes, result: false, comment: 'Failed to apply patch' };
    });
  },
});
