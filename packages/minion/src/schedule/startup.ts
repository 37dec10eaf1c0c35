import type { MinionConfig } from '@brine/common/config/minion.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import type { ScheduledCall } from '@brine/common/protocol/schedule.ts';
import { Dict } from '@brine/common/values/value.ts';

/** The state run that `startup_states` asks for. */
export function startupCall(config: MinionConfig): ScheduledCall | undefined {
  const { startup_states: kind } = config;
  if (kind === '') return undefined;
  const call = { fun: `state.${kind}`, args: [], kwargs: new Dict() };
  if (kind === 'highstate') return call;
  const key = kind === 'sls' ? 'sls_list' : 'top_file';
  if (config[key].length === 0) throw new BrineError(`startup_states: ${kind} needs ${key}`);
  return { ...call, args: [config[key]] };
}
