import { isExpected, messageOf } from '@brine/common/errors/error.ts';
import { warnOnce } from '@brine/common/log/log.ts';
import { repr } from '@brine/common/values/repr.ts';
import { child } from '@brine/common/values/traverse.ts';
import { Dict, dict, type Value } from '@brine/common/values/value.ts';
import { invoke } from '../../define/call.ts';
import type { OpenSource } from '../source.ts';

const DEFAULT_FUNCTIONS = ['loadavg', 'cpustats', 'meminfo', 'vmstats', 'time'];

function chosen(answer: Value, items: readonly Value[]): Value {
  if (items.includes('all')) return answer;
  const found = new Dict();
  for (const item of items) {
    const value = child(answer, item);
    if (value === undefined) return `Status beacon is incorrectly configured: ${repr(item)}`;
    found.set(item, value);
  }
  return found;
}

export const open: OpenSource<'status'> = (options, context) => {
  const given = Object.entries(options);
  const wanted =
    given.length > 0 ? given : DEFAULT_FUNCTIONS.map((name): [string, Value[]] => [name, ['all']]);
  return {
    async poll() {
      const tag = new Date().toISOString().replace('Z', '000');
      const data = new Dict();
      for (const [name, items] of wanted) {
        try {
          data.set(name, chosen((await invoke(context, `status.${name}`)).value, items));
        } catch (error) {
          if (!isExpected(error)) throw error;
          warnOnce(context.log, `the status beacon has no ${name}: ${messageOf(error)}`);
          data.set(name, new Dict());
        }
      }
      return [dict({ tag, data })];
    },
  };
};
