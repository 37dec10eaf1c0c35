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

export const opts = scalarText.transform(splitWords).or(commaList(scalarText)).default([]);
export const network = { ...networkParameters, ignore_retcode: noEffect, git_opts: unsupported };

/** A function whose first argument is a repository's folder. */
export function inRepository<P extends Parameters>(
  effect: 'reads-host' | 'changes-host',
  summary: string,
  own: P,
  run: (git: Git, args: Arguments<P>) => Promise<Value>,
): FunctionDefinition {
  const args: { cwd: typeof gitFolder } & typeof network = { cwd: gitFolder, ...own, ...network };
  return defineFunction({
    summary,
    args,
    effect,
    run: async (given, context) =>
      run(
        await Git.open(context, given.cwd, given, { fetch: fetcher(context) }),
        given as Arguments<P>,
      ),
  });
}
