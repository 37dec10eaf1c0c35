import { dict, type Dict } from '@brine/common/values/value.ts';

/** An entry of sources.list(5). */
export interface Source {
  readonly disabled: boolean;
  readonly type: string;
  /** Each as `name=value`. */
  readonly options: readonly string[];
  readonly uri: string;
  readonly dist: string;
  readonly comps: readonly string[];
  readonly comment: string;
}

const ENTRY =
  /^(#+\s*)?(deb|deb-src)\s+(?:\[([^\]]*)\]\s*)?(cdrom:\[[^\]]*\]\S*|[\w+-]+:[^\s#]+)\s+([^\s#]+)([^#\n]*)(?:#(.*))?$/;

export const wordsIn = (text: string): string[] => text.split(/\s+/).filter(Boolean);

export function parseSource(line: string): Source | undefined {
  const [whole, off, type = '', options = '', uri = '', dist = '', comps = '', comment = ''] =
    ENTRY.exec(line.trim()) ?? [];
  if (!whole) return undefined;
  return {
    disabled: Boolean(off),
    type,
    options: wordsIn(options),
    uri,
    dist,
    comps: wordsIn(comps),
    comment: comment.trim(),
  };
}

export function formatSource(source: Source): string {
  const { disabled, type, options, uri, dist, comps, comment } = source;
  const bracket = options.length > 0 && `[${options.join(' ')}]`;
  return [disabled && '#', type, bracket, uri, dist, ...comps, comment && `#${comment}`]
    .filter(Boolean)
    .join(' ');
}

/** The name of an option, with the sign of `arch+=` or `arch-=`. */
export const nameOf = (option: string): string => option.replace(/=.*/s, '');

export function optionOf({ options }: Source, name: string): string | undefined {
  return options.find((option) => option.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** Sets an option, unless `value` is absent. */
export function withOption(source: Source, name: string, value: string | undefined): Source {
  if (value === undefined || value === optionOf(source, name)) return source;
  const others = source.options.filter((option) => !option.startsWith(`${name}=`));
  return { ...source, options: [...others, `${name}=${value}`] };
}

export const bareUri = ({ uri }: Source): string => uri.replace(/\/$/, '');

/** Whether one Release file serves both. */
export const isSameRelease = (a: Source, b: Source): boolean =>
  bareUri(a) === bareUri(b) && a.dist === b.dist;

export const architecturesOf = (source: Source): string[] | undefined =>
  optionOf(source, 'arch')?.split(',');

/**
 * Whether `a` fetches any of the lists that `b` names. With no `arch`, `a` is for the host's
 * architecture, `native`, while `b` stands for any.
 */
export function overlaps(a: Source, b: Source, native: string): boolean {
  const own = architecturesOf(a) ?? [native, 'all'];
  if (architecturesOf(b)?.every((arch) => !own.includes(arch))) return false;
  const shares =
    a.comps.length === 0 || b.comps.length === 0 || a.comps.some((comp) => b.comps.includes(comp));
  return a.type === b.type && isSameRelease(a, b) && shares;
}

/** Whether they mean the same to apt. */
export function isSame(a: Source, b: Source): boolean {
  const canonical = (source: Source): string =>
    formatSource({
      ...source,
      uri: bareUri(source),
      options: source.options.toSorted(),
      comps: source.comps.toSorted(),
      comment: '',
    });
  return canonical(a) === canonical(b);
}

export function describeSource(source: Source): Dict {
  const { disabled, dist, type, uri } = source;
  return dict({
    comps: [...source.comps],
    disabled,
    dist,
    type,
    uri,
    line: formatSource(source),
    architectures: architecturesOf(source) ?? [],
    signedby: optionOf(source, 'signed-by') ?? '',
  });
}
