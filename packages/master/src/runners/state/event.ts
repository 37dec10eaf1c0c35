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

/** One minion's odd data must not end everyone's listener. */
function asJson(data: Dict, pretty: boolean): string {
  try {
    return dumpJson(data, { base64: true, ...(pretty && { indent: 4, sortKeys: true }) });
  } catch (error) {
    return dumpJson(dict({ _error: messageOf(error), _repr: repr(data) }));
  }
}

export const event = defineRunner({
  summary:
    "Print the master's events as they happen, one to a line: the tag, a tab, and the fields as JSON.",
  args: {
    tagmatch: scalarText
      .default('*')
      .describe(
        'Print only the events whose tag matches this glob or regular expression, such as `salt/job/*/ret/*`.',
      ),
    count: whole
      .default(-1)
      .describe(
        'Exit after this many events. With a negative number it listens until it is interrupted.',
      ),
    quiet: flag
      .default(false)
      .describe('Print nothing. A script can use this with `count` to wait for an event.'),
    sock_dir: unsupported,
    pretty: flag.default(false).describe('Indent the JSON over several lines, and sort its keys.'),
    node: z
      .literal('master', "only the master's events can be heard")
      .default('master')
      .describe('Whose events to listen to. Only the master has any.'),
  },
  differences: [
    'With `count`, it prints only the events. Salt prints `None` after them.',
    "A listener that falls 32 MB behind is cut off, and exits with 1. Salt's master holds its events without limit.",
  ],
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
