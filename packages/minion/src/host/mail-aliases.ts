import * as z from 'zod';
import { which } from '@brine/common/process/which.ts';
import { str } from '@brine/common/values/repr.ts';
import { oneOrMany } from '@brine/common/values/schemas.ts';
import { fromRaw, toRaw } from './files/edit/text-file.ts';
import type { Host } from './host.ts';
import { StoredLineFile } from './line-file.ts';
import { oneLine } from './parameters.ts';
import { runProgram } from './program.ts';

const NAME = String.raw`"[^"]+"|[^\s:#"][^:#"]*`;
const HEAD = new RegExp(`^(${NAME})\\s*:(.*)`, 's');

export const aliasName = oneLine.pipe(
  z.string().regex(new RegExp(`^(?:${NAME})$`), 'expected the name of an alias'),
);

/** A `#` starts a comment after a space, outside quotes. */
function splitComment(text: string): [body: string, comment: string] {
  const found = Array.from(text.matchAll(/"[^"]*"|(?<!\s)\s+#/g)).find(([mark]) => mark[0] !== '"');
  const at = found?.index ?? text.length;
  return [text.slice(0, at).trim(), text.slice(at)];
}

export const aliasTarget = oneOrMany(oneLine)
  .transform((targets) => targets.join(', '))
  .refine((target) => target !== '', 'target can not be an empty string')
  .refine((target) => splitComment(` ${target}`)[1] === '', 'put a target that holds # in quotes');

interface Alias {
  readonly name: string;
  readonly comment: string;
  /** The part of the target on each of the alias's lines, by line index. */
  readonly parts: Map<number, string>;
}

/** The mail aliases file, in which an indented line continues the alias before it. */
export class MailAliases extends StoredLineFile {
  static async open(host: Host): Promise<MailAliases> {
    return new MailAliases(str(await host.setting('aliases.file', '/etc/aliases')));
  }

  #aliases(): Alias[] {
    const aliases: Alias[] = [];
    for (const [index, line] of this.lines.map(fromRaw).entries()) {
      const [, name, rest = line] = HEAD.exec(line) ?? [];
      const [part, comment] = splitComment(rest);
      if (name) aliases.push({ name: name.trimEnd(), comment, parts: new Map([[index, part]]) });
      else if (/^\s/.test(line) && part) aliases.at(-1)?.parts.set(index, part);
    }
    return aliases;
  }

  /** Of two entries with one name, mail servers use the first. */
  targets(): Map<string, string> {
    const targets = new Map<string, string>();
    for (const { name, parts } of this.#aliases()) {
      if (!targets.has(name)) targets.set(name, [...parts.values()].join(' ').trim());
    }
    return targets;
  }

  /** Without a target, it removes the alias. */
  async set(name: string, target?: string): Promise<void> {
    const old = this.#aliases().filter((alias) => alias.name === name);
    const indexes = old.flatMap(({ parts }) => [...parts.keys()]);
    const added = target ? [toRaw(`${name}: ${target}${old[0]?.comment ?? ''}`)] : [];
    this.lines = this.lines.filter((_, index) => !indexes.includes(index));
    this.lines.splice(indexes[0] ?? this.lines.length, 0, ...added);
    await this.save();
  }
}

/** Has the mail server, if there is one, read the file. */
export async function rebuildAliases(host: Host): Promise<void> {
  if (which('newaliases')) await runProgram(host, ['newaliases']);
}
