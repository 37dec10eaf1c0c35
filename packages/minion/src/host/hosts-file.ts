import { isIP } from 'node:net';
import * as z from 'zod';
import { str } from '@brine/common/values/repr.ts';
import { fromRaw, toRaw } from './files/edit/text-file.ts';
import type { Host } from './host.ts';
import { StoredLineFile } from './line-file.ts';
import { oneLine } from './parameters.ts';

export const hostAddress = oneLine.refine((text) => isIP(text) !== 0, 'expected an IP address');

/** Names with spaces between them, as a list. */
export const hostNames = oneLine
  .pipe(z.string().regex(/^[^#]*$/, "a host's name cannot hold #"))
  .transform((text): string[] => text.match(/\S+/g) ?? []);

export interface HostEntry {
  readonly ip: string;
  readonly names: readonly string[];
  readonly comment: string;
}

function parseEntry(raw: string): HostEntry | undefined {
  const [, body = '', comment = ''] = /^([^#]*)#?(.*)/s.exec(fromRaw(raw)) ?? [];
  const [ip, ...names] = body.match(/\S+/g) ?? [];
  return ip === undefined ? undefined : { ip, names, comment: comment.trim() };
}

function formatEntry({ ip, names, comment }: HostEntry): string[] {
  if (names.length === 0) return [];
  return [toRaw(`${ip}\t\t${names.join(' ')}${comment && `\t\t# ${comment}`}`)];
}

/** The hosts file. An edit rewrites only the lines that it changes. */
export class HostsFile extends StoredLineFile {
  static async open(host: Host): Promise<HostsFile> {
    return new HostsFile(str(await host.setting('hosts.file', '/etc/hosts')));
  }

  /** Each address with all of its lines taken together, and each comment line, in order. */
  contents(): (HostEntry | string)[] {
    const found = new Map<string | number, HostEntry | string>();
    for (const [index, line] of this.lines.entries()) {
      const entry = parseEntry(line);
      const earlier = entry && found.get(entry.ip);
      if (entry && typeof earlier === 'object') {
        const names = [...earlier.names, ...entry.names];
        found.set(entry.ip, { ...entry, names, comment: entry.comment || earlier.comment });
      } else if (entry) found.set(entry.ip, entry);
      else if (line.includes('#')) found.set(index, fromRaw(line).trim());
    }
    return [...found.values()];
  }

  entries(): HostEntry[] {
    return this.contents().filter((item) => typeof item !== 'string');
  }

  find(ip: string): HostEntry | undefined {
    return this.entries().find((entry) => entry.ip === ip);
  }

  has(ip: string, names: readonly string[]): boolean {
    const entry = this.find(ip);
    return entry !== undefined && names.every((name) => entry.names.includes(name));
  }

  /** `edit` sees each line of the address, and gives undefined to leave it be. */
  #edit(ip: string, edit: (entry: HostEntry, first: boolean) => HostEntry | undefined): void {
    let count = 0;
    this.lines = this.lines.flatMap((line) => {
      const entry = parseEntry(line);
      const edited = entry?.ip === ip ? edit(entry, count++ === 0) : undefined;
      return edited ? formatEntry(edited) : [line];
    });
  }

  add(ip: string, names: readonly string[]): void {
    const known = this.find(ip)?.names;
    if (!known) return this.replace(ip, names);
    const added = names.filter((name) => !known.includes(name));
    this.#edit(ip, (entry, first) =>
      first && added.length > 0 ? { ...entry, names: [...entry.names, ...added] } : undefined,
    );
  }

  remove(ip: string, names: readonly string[]): void {
    this.#edit(ip, (entry) => {
      const kept = entry.names.filter((name) => !names.includes(name));
      return kept.length < entry.names.length ? { ...entry, names: kept } : undefined;
    });
  }

  replace(ip: string, names: readonly string[], comment = ''): void {
    if (this.find(ip)) this.#edit(ip, (_, first) => ({ ip, names: first ? names : [], comment }));
    else this.lines.push(...formatEntry({ ip, names, comment }));
  }

  setComment(ip: string, comment: string): void {
    this.#edit(ip, (entry, first) => (first || entry.comment ? { ...entry, comment } : undefined));
  }
}
