import { join } from 'node:path';
import type { Command } from 'commander';
import type { Candidate, Completer } from '@brine/common/cli/completion/offer.ts';
import type { CommonFlags } from '@brine/common/cli/program.ts';
import { OWN_NODE, runChecked } from '@brine/common/process/run.ts';
import { MasterClient } from '../client/master-client.ts';
import { loadConfigFor } from './load-config.ts';
import { targetOf } from './target-options.ts';

async function targets(program: Command): Promise<string[]> {
  const { config } = await loadConfigFor('socket', program.opts<CommonFlags>().configDir);
  const { targetType } = targetOf(program, '');
  if (targetType === 'nodegroup') return Array.from(config.nodegroups.keys(), String);
  if (targetType !== 'glob' && targetType !== 'list') return [];
  const everyone = { target: '*', targetType: 'glob' };
  return (await new MasterClient(config).ask('preview', everyone)).minions;
}

/** Asks `brine-call`, since to carry all the functions would slow every start of `brine`. */
async function calls(words: readonly string[]): Promise<Candidate[]> {
  const line = ['brine-call', ...words.slice(0, 1), ''].join(' ');
  const argv = [OWN_NODE, join(__dirname, 'brine-call.cjs'), '--complete', line];
  return (await runChecked(argv))
    .split('\n')
    .slice(2, -1)
    .map((text) => {
      const [word = '', ...meaning] = text.split(':');
      return [word, meaning.join(':')];
    });
}

export const completeJob: Completer = ({ program, option }) => {
  const [target, ...call] = program.args;
  if (option) return [];
  return target === undefined ? targets(program) : calls(program.getOptionValue('doc') ? [] : call);
};

export const completeCopy: Completer = ({ program, option }) => {
  if (option) return [];
  return program.args.length === 0 ? targets(program) : 'files';
};
