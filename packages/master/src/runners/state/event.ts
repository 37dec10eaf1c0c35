import * as z from 'zod';
import { messageOf } from '@brine/common/errors/error.ts';
import { dumpJson } from '@brine/common/json/dump.ts';
import { unsupported } from '@brine/common/registry/bind-arguments.ts';
import { repr } from '@brine/common/values/repr.ts';
import { flag, scalarText, whole } from '@brine/common/values/schemas.ts';
import { dict, type Dict } from '@brine/common/values/value.ts';
import { listenForEvents } from '../../client/listen.ts';
import { defineRunner } from '../define.ts';

/**
 * Waits for stdout to drain, so that the master bounds the backlog. False once stdout is closed.
 */
const print = (line: string): Promise<boolean> =>
  new Promise((resolve) => process.stdout.write(line, (error) => resolve(!error)));

/** One minion's bytes must not end everyone's listener. */
function asJson(data: Dict, pretty: boolean): string {
  try {
    return dumpJson(data, pretty ? { indent: 4, sortKeys: true } : {});
  } catch (error) {
    return dumpJson(dict({ _error: messageOf(error), _repr: repr(data) }));
  }
}

export const event = defineRunner({
  summary:
    'Print each event whose tag matches a glob or regular expression: the tag, a tab, then JSON. It ends after `count` events.',
  args: {
    tagmatch: scalarText.default('*'),
    count: whole.default(-1),
    quiet: flag.default(false),
    sock_dir: unsupported,
    pretty: flag.default(false),
    node: z.literal('master', "only the master's events can be heard").default('master'),
  },
  effect: 'reads',
  async run({ tagmatch, count, quiet, pretty }, context) {
    let heard = 0;
    await listenForEvents(context, {
      tagmatch,
      onListening: () => context.log.info(`listening for ${tagmatch}`),
      async onEvent(tag, data) {
        heard += 1;
        const hasReader = quiet || (await print(`${tag}\t${asJson(data, pretty)}\n`));
        return !hasReader || (count >= 0 && heard >= count);
      },
    });
    return { value: null, out: 'quiet' };
  },
});
