import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { runProcess } from '@brine/common/process/run.ts';
import { str } from '@brine/common/values/repr.ts';
import { oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { absolutePath } from '../host/parameters.ts';
import { jsonText } from './json-text.ts';
import { defineSink } from './sink.ts';

/** Below the kernel's limit for a datagram. `logger` sends a longer line in several messages. */
const MAX_MESSAGE_BYTES = 128 * 1024;

/** The names of syslog(3). */
const constant = (names: string): z.ZodEnum<Record<string, string>> =>
  z.enum(names.split(/\s+/).map((name) => `LOG_${name}`));
const forLogger = (name: string): string => name.slice('LOG_'.length).toLowerCase();

/** Node cannot write to a Unix datagram socket, so util-linux's `logger` does. */
export const syslog = defineSink({
  prefixes: ['syslog'],
  settings: {
    level: constant('EMERG ALERT CRIT ERR WARNING NOTICE INFO DEBUG').default('LOG_INFO'),
    facility: constant(`KERN USER MAIL DAEMON AUTH SYSLOG LPR NEWS UUCP CRON AUTHPRIV FTP
      LOCAL0 LOCAL1 LOCAL2 LOCAL3 LOCAL4 LOCAL5 LOCAL6 LOCAL7`).default('LOG_USER'),
    tag: scalarText
      .pipe(z.string().regex(/^[ -~]{1,32}$/, 'expected up to 32 plain characters'))
      .optional(),
    options: oneOrMany(constant('PID CONS NDELAY ODELAY NOWAIT PERROR')).default([]),
    socket: absolutePath.default('/dev/log'),
  },
  async write(items, { level, facility, tag, options, socket }, { opts, environment, signal }) {
    const argv = [
      'logger',
      `--socket=${socket}`,
      '--socket-errors=on',
      `--size=${MAX_MESSAGE_BYTES}`,
      `--priority=${forLogger(facility)}.${forLogger(level)}`,
      `--tag=${tag ?? str(opts.get('__cli') ?? 'salt-minion')}`,
      ...(options.includes('LOG_PID') ? ['-i'] : []),
    ];
    const stdin = items.map(({ data }) => `${jsonText(data)}\n`).join('');
    const { code, stderr } = await runProcess(argv, { stdin, env: environment, signal });
    // `logger` exits with 0 after a message that it could not send.
    if (code !== 0 || stderr.length > 0)
      throw new BrineError(stderr.toString().split('\n')[0] || `logger ended with status ${code}`);
  },
});
