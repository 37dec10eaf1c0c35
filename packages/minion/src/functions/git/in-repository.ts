import {
  noEffect,
  unsupported,
  type Arguments,
  type Parameters,
} from '@brine/common/registry/bind-arguments.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import type { Value } from '@brine/common/values/value.ts';
import { defineFunction, type FunctionDefinition } from '../../define/define-function.ts';
import { splitWords } from '../../host/command.ts';
import { Git, gitFolder, networkParameters } from '../../host/git/git.ts';
import { commaList } from '../../host/parameters.ts';
import { fetcher } from '../../sources/fetch.ts';

export const opts = scalarText
  .transform(splitWords)
  .or(commaList(scalarText))
  .default([])
  .describe(
    "More options for the git command, as one line or a list of words, such as `opts='--quiet'`.",
  );
export const network = { ...networkParameters, ignore_retcode: noEffect, git_opts: unsupported };

const cwd = gitFolder.describe('The absolute path of the repository.');
/** A login is for an address, and these functions are given none. */
const withoutLogin = { ...network, https_user: unsupported, https_pass: unsupported };

/** Makes a factory of functions whose first argument is a repository's folder. */
const inRepository =
  (effect: 'reads-host' | 'changes-host') =>
  <P extends Parameters>(
    summary: string,
    own: P,
    run: (git: Git, args: Arguments<P>) => Promise<Value>,
  ): FunctionDefinition => {
    const args: { cwd: typeof gitFolder } & typeof withoutLogin = { cwd, ...own, ...withoutLogin };
    return defineFunction({
      summary,
      args,
      effect,
      async run(given, context) {
        const options = { ...given, https_user: undefined, https_pass: undefined };
        const git = await Git.open(context, given.cwd, options, { fetch: fetcher(context) });
        return run(git, given as Arguments<P>);
      },
    });
  };

export const reader = inRepository('reads-host');
export const writer = inRepository('changes-host');
