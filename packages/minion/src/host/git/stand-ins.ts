import { randomBytes } from 'node:crypto';
import { masked } from '@brine/common/log/secrets.ts';
import { applyEdit, readForEdit, saveEdit, toRaw } from '../files/edit/text-file.ts';
import { isFile } from '../files/status.ts';
import { withoutSecrets } from './address.ts';

export const isSecret = (text: string): boolean => masked(withoutSecrets(text)) !== text;

const quoted = (text: string): string =>
  toRaw(`"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`);

/**
 * `git config` takes keys and values only as arguments, which any user can read. So it is given a
 * random word for each secret, and the word and the secret are exchanged in the config file.
 */
export class StandIns {
  /** Each maps a placeholder to its secret. */
  readonly #subsections = new Map<string, string>();
  readonly #values = new Map<string, string>();

  get any(): boolean {
    return this.#subsections.size + this.#values.size > 0;
  }

  #add(table: Map<string, string>, text: string): string {
    if (!isSecret(text)) return text;
    const word = `brine${randomBytes(16).toString('hex')}`;
    table.set(word, text);
    return word;
  }

  /** A secret lies in the middle part, as in `url.https://TOKEN@host/.insteadOf`. */
  key(key: string): string {
    return key.replace(/(?<=^[^.]*\.).*(?=\.)/, (middle) => this.#add(this.#subsections, middle));
  }

  value(value: string): string {
    return this.#add(this.#values, value);
  }

  /** Before git runs: renames the sections that a secret names. */
  hide(path: string): Promise<void> {
    return rewrite(
      path,
      Array.from(this.#subsections, ([word, text]) => [`${quoted(text)}]`, `"${word}"]`]),
    );
  }

  reveal(path: string): Promise<void> {
    return rewrite(path, [
      ...Array.from(this.#subsections, ([word, text]): Swap => [`"${word}"`, quoted(text)]),
      ...Array.from(this.#values, ([word, text]): Swap => [word, quoted(text)]),
    ]);
  }
}

type Swap = readonly [from: string, to: string];

async function rewrite(path: string, swaps: readonly Swap[]): Promise<void> {
  if (!isFile(path)) return;
  const before = readForEdit(path);
  const after = applyEdit(before, (raw) =>
    swaps.reduce((text, [from, to]) => text.replaceAll(from, () => to), raw),
  );
  if (!after.equals(before)) await saveEdit(path, after);
}
