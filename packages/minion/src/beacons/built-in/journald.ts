import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import * as z from 'zod';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { requireProgram } from '@brine/common/process/which.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { MAX_WAITING_EVENTS, type OpenSource } from '../source.ts';

const MAX_WAITING_BYTES = 16 * 2 ** 20;

/** The fields that systemd's Python library gives as numbers. */
const NUMERIC =
  /^(PRIORITY|LEADER|SESSION_ID|USER_ID|ERRNO|EXIT_STATUS|CODE_LINE|SYSLOG_(FACILITY|PID)|_[PUG]ID|_AUDIT_(SESSION|LOGINUID)|_SYSTEMD_(SESSION|OWNER_UID)|COREDUMP_([PUG]ID|SESSION|SIGNAL))$/;

/** journalctl gives a field that is not printable as its bytes, and one that repeats as a list. */
const text = z.union([
  z.string(),
  z.array(z.number()).transform((bytes) => Buffer.from(bytes).toString()),
  z.null(),
]);
const entry = z.record(z.string(), z.union([text, z.array(text)]));

const typed = (field: string, value: Value): Value =>
  typeof value === 'string' && NUMERIC.test(field) && /^-?\d{1,15}$/.test(value)
    ? Number(value)
    : value;

export const open: OpenSource<'journald'> = ({ services }, _, trouble) => {
  const args = ['--follow', '--lines=0', '--output=json', '--all', '--quiet'];
  const reader = spawn(requireProgram('journalctl'), args, { stdio: ['ignore', 'pipe', 'pipe'] });
  const heard: Dict[] = [];
  const kept: Dict[] = [];
  let bytes = 0;
  let stderr = '';
  let death: string | undefined;

  function hear(line: string): void {
    const fields = entry.parse(JSON.parse(line));
    for (const [tag, wanted] of services) {
      if (!wanted.every(([field, value]) => fields[field] === value)) continue;
      if (heard.length + kept.length >= MAX_WAITING_EVENTS || bytes > MAX_WAITING_BYTES) {
        trouble.lost(1);
        continue;
      }
      bytes += line.length;
      const pairs = Object.entries(fields).map(([key, value]) => [key, typed(key, value)] as const);
      heard.push(new Dict(pairs).set('tag', tag));
    }
  }

  createInterface(reader.stdout).on('line', (line) => {
    try {
      hear(line);
    } catch (error) {
      trouble.fault(`an entry of the journal cannot be read: ${messageOf(error)}`);
    }
  });
  reader.stderr.on('data', (chunk: Buffer) => (stderr = chunk.toString().trim()));
  reader.on('error', (error) => (death = messageOf(error)));
  reader.on('close', (code, signal) => (death ??= `ended with ${signal ?? `status ${code}`}`));

  return {
    async gather(isWanted) {
      const events = heard.splice(0);
      if (isWanted()) kept.push(...events);
      if (kept.length > 0) return;
      bytes = 0;
      if (death !== undefined) throw new BrineError(`journalctl ${death} ${stderr}`.trim());
    },
    async poll() {
      bytes = 0;
      return kept.splice(0);
    },
    close: async () => void reader.kill(),
  };
};
