import { extname } from 'node:path';
import { join, quote } from 'shlex';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, unsupported, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { flag, mapping, scalarText } from '@brine/common/values/schemas.ts';
import { Dict, dict } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { currentUser, findUser } from '../host/accounts/lookup.ts';
import { findIdentity } from '../host/accounts/run-as.ts';
import { commandOptions, type CommandOptions } from '../host/command-options.ts';
import { runCommand, splitWords, type CommandResult } from '../host/command.ts';
import { bytesOf } from '../host/files/content.ts';
import { statusOf } from '../host/files/status.ts';
import { optionalName } from '../host/parameters.ts';
import { withPrivateFile, writePrivateFile } from '../host/private-file.ts';
import { fetchSource, type FetchOptions } from './fetch.ts';
import { renderFile, renderText, type Templating as Rendering } from './template.ts';

/** What the `cmd` functions and states all take. */
export const cmdParameters = {
  ...commandOptions,
  template: optionalName.describe(
    'Render the command line and `cwd` as templates first, with `jinja`.',
  ),
  saltenv: scalarText
    .optional()
    .describe('Ignored, since only a script is fetched from the state tree.'),
  hide_output: flag.default(false).describe("Leave the command's output out of the result."),
  ignore_retcode: flag
    .default(false)
    .describe("Count the call as a success even if the command's exit status is not 0."),
  output_loglevel: scalarText
    .optional()
    .describe(
      "`quiet` keeps the command line out of the log, but for the rendered SLS file that `debug` shows. A command's output is never logged.",
    ),
  use_vt: noEffect,
  password: noEffect,
  root: unsupported,
  user: optionalName.describe(
    'Does not choose who runs the command; `runas` does. It is an error unless it names the user who would run it anyway.',
  ),
};

/** As in Salt, `user` does not switch user. This throws rather than run the command as root. */
export async function checkUser({ user, runas }: { user?: string; runas?: string }): Promise<void> {
  if (user === undefined || user === runas) return;
  const runner = await (runas ? findUser(runas) : currentUser());
  if (runner && [runner.name, String(runner.uid)].includes(user)) return;
  const actual = runas ?? runner?.name ?? "the minion's user";
  throw new BrineError(
    `'user' does not choose who runs a command, so this one would run as ${actual}. Write 'runas: ${user}'`,
  );
}

/** What two of `cmdParameters` mean for a script. Spread it after them. */
export const scriptSourceParameters = {
  template: cmdParameters.template.describe(
    'Render the script as a template before it runs, with `jinja` or `py`.',
  ),
  saltenv: cmdParameters.saltenv.describe(
    'The environment of the state tree in which the script is looked up. Without it, that of the SLS or the job.',
  ),
};

export const scriptParameters = {
  args: z
    .union([scalarText, z.array(scalarText).transform(join)])
    .optional()
    .describe("The script's arguments, as one line or as a list of words."),
  context: mapping
    .optional()
    .describe('Variables for the template. They override those of `defaults`.'),
  defaults: mapping
    .optional()
    .describe('Variables for the template, which `context` may override.'),
};

interface Templating extends Partial<
  Pick<Arguments<typeof scriptParameters>, 'context' | 'defaults'>
> {
  readonly template?: string;
  readonly saltenv?: string;
}

function templating({ template = '', defaults, context }: Templating): Rendering {
  return { template, variables: new Dict([...(defaults ?? []), ...(context ?? [])]) };
}

/** A source's bytes, rendered if it is a template. Undefined when there is no such file. */
export async function readSource(
  context: Context,
  address: string,
  options: Templating & FetchOptions = {},
): Promise<Buffer | undefined> {
  const inner = { ...context, saltenv: options.saltenv ?? context.saltenv };
  const file = await fetchSource(inner, address, options);
  return (
    file && bytesOf(options.template ? await renderFile(inner, file, templating(options)) : file)
  );
}

/** Runs a command, after rendering it and `cwd` if they are templates. */
export async function runTemplated(
  context: Context,
  command: string | string[],
  options: CommandOptions & Templating,
): Promise<CommandResult> {
  if (!options.template) return runCommand(context, command, options);
  if (typeof command !== 'string') throw new BrineError('a list of words cannot be a template');
  const render = (label: string, text: string): Promise<string> =>
    renderText(context, { label, text }, templating(options));
  const cwd = options.cwd && (await render('cwd', options.cwd));
  return runCommand(context, await render('the command', command), { ...options, cwd });
}

/** What Salt gives for a script that it cannot find. */
export const missingScript = (): Dict =>
  dict({ pid: 0, retcode: 1, stdout: '', stderr: '', cache_error: true });

/** Fetches a script and runs it. Undefined when there is no such script. */
export async function runScript(
  context: Context,
  address: string,
  options: CommandOptions & Templating & { readonly args?: string },
): Promise<CommandResult | undefined> {
  const content = await readSource(context, address, options);
  if (!content) return undefined;
  const { cwd, args = '' } = options;
  const owner = (await findIdentity(options.runas))?.user;
  // Putting the script in `cwd` avoids a noexec /tmp, but the folder's owner could swap it.
  const trusted = cwd && [0, owner?.uid ?? process.geteuid?.()].includes(statusOf(cwd)?.uid ?? -1);
  const extension = extname(address.replace(/\?.*/, ''));
  const file = { content, mode: 0o500, owner, extension, folder: trusted ? cwd : undefined };
  const line = (path: string): string =>
    `${quote(path)} ${options.python_shell ? args : join(splitWords(args))}`.trimEnd();
  const inShell = { ...options, python_shell: true };
  if (!options.bg) return withPrivateFile(file, (path) => runCommand(context, line(path), inShell));
  const path = await writePrivateFile(file);
  return runCommand(context, `${line(path)}\nrm -f ${quote(path)}`, inShell);
}
