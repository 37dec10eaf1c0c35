import { statSync } from 'node:fs';
import { BrineError, unlessExpected } from '../errors/error.ts';
import { SourceError, type Place } from '../errors/source-error.ts';
import { keepSecrets } from '../log/secrets.ts';
import { runProcess } from '../process/run.ts';
import type { Scope } from '../template/scope.ts';
import { textOrBytes } from '../text/bytes.ts';
import { Dict, type Value } from '../values/value.ts';
import type { Renderer, Stage } from './stage.ts';

const BEGIN = '-----BEGIN PGP MESSAGE-----';
const END = '-----END PGP MESSAGE-----';
const NEWLINE = 0x0a;
const TIME_LIMIT_MS = 60_000;

interface Keys {
  readonly settings: Pick<Scope['settings'], 'gpg_keydir'>;
  readonly deadline?: number | undefined;
}

async function runGpg(message: string, scope: Keys): Promise<Buffer> {
  const { gpg_keydir: keys } = scope.settings;
  const left = (scope.deadline ?? Infinity) - performance.now();
  const { stdout, stderr, aborted } = await runProcess(
    ['gpg', '--homedir', keys, '--batch', '--no-tty', '--status-fd', '2', '--decrypt'],
    {
      stdin: message.replaceAll('\\n', '\n'),
      signal: AbortSignal.timeout(Math.ceil(Math.max(0, Math.min(left, TIME_LIMIT_MS)))),
    },
  );
  if (aborted) throw new BrineError('gpg was stopped at its time limit');
  // The exit status will not do: it is 2 for a sound message whose signer is unknown.
  const lines = stderr.toString().split('\n');
  if (lines.includes('[GNUPG:] DECRYPTION_OKAY')) return stdout;
  const said = lines.findLast((line) => line.startsWith('gpg: ')) ?? 'it is not encrypted';
  const owner = unlessExpected(() => statSync(keys).uid) ?? process.geteuid?.();
  const hint = owner === process.geteuid?.() ? '' : ', which belongs to another user';
  throw new BrineError(`${said} (the keys are in ${keys}${hint})`);
}

class Decrypter {
  readonly #plaintexts = new Map<string, Buffer>();

  constructor(
    private readonly input: Stage,
    private readonly keys: Keys,
  ) {}

  /** Collections change in place, so that the places of their keys still hold. */
  async value(value: Value, place: () => Place): Promise<Value> {
    if (typeof value === 'string') return value.includes(BEGIN) ? this.#text(value, place) : value;
    if (value instanceof Dict) {
      for (const [key, item] of value) {
        value.set(key, await this.value(item, () => this.input.placeOf?.(value, key) ?? place()));
      }
    } else if (Array.isArray(value)) {
      for (const [i, item] of value.entries()) value[i] = await this.value(item, place);
    }
    return value;
  }

  async #text(text: string, place: () => Place): Promise<Value> {
    const [before = '', ...parts] = text.split(BEGIN);
    const pieces: Buffer[] = [Buffer.from(before)];
    for (const part of parts) {
      const end = part.indexOf(END);
      try {
        if (end === -1) throw new BrineError(`it has no ${END} line`);
        pieces.push(await this.#message(BEGIN + part.slice(0, end) + END));
      } catch (error) {
        if (!(error instanceof BrineError)) throw error;
        throw new SourceError(`cannot decrypt a PGP message: ${error.message}`, place());
      }
      pieces.push(Buffer.from(part.slice(end + END.length)));
    }
    return textOrBytes(withoutLastBreaks(Buffer.concat(pieces)));
  }

  async #message(message: string): Promise<Buffer> {
    const plaintext = this.#plaintexts.get(message) ?? (await runGpg(message, this.keys));
    this.#plaintexts.set(message, plaintext);
    keepSecrets([textOrBytes(withoutLastBreaks(plaintext))]);
    return plaintext;
  }
}

function withoutLastBreaks(bytes: Buffer): Buffer {
  return bytes.subarray(0, bytes.findLastIndex((byte) => byte !== NEWLINE) + 1);
}

/** Decrypts every PGP message in a text, or in the values of a structure. */
export const gpg: Renderer = async (input, job) => {
  const whole = { file: job.source.label };
  const value = await new Decrypter(input, job.scope).value(input.value, () => whole);
  return value === input.value ? input : { value, secret: true, placeOfLine: () => whole };
};

/** As the renderer does, for a value that was read from `file`. */
export const decrypted = (value: Value, settings: Keys['settings'], file: string): Promise<Value> =>
  new Decrypter({ value }, { settings }).value(value, () => ({ file }));
