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

const wordsIn = (text: string): string[] => text.split(/\s+/).filter(Boolean);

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

export function formatSource({
  disabled,
  type,
  options,
  uri,
  dist,
  comps,
  comment,
}: Source): string {
  const bracket = options.length > 0 && `[${options.join(' ')}]`;
  return [disabled && '#', type, bracket, uri, dist, ...comps, comment && `#${comment}`]
    .filter(Boolean)
    .join(' ');
}

/** The entries that a file in the deb822 style stands for, with the options that Salt reports. */
export function parseStanzas(text: string): Source[] {
  return text.split(/\n\s*\n/).flatMap((stanza) => {
    const field = (name: string): string[] =>
      wordsIn(new RegExp(`^${name}:(.*(?:\\n[ \\t].*)*)`, 'im').exec(stanza)?.[1] ?? '');
    const [arch, keys] = [
      field('Architectures').join(','),
      field('Signed-By')
        .filter((word) => word.startsWith('/'))
        .join(','),
    ];
    const options = [arch && `arch=${arch}`, keys && `signed-by=${keys}`].filter(Boolean);
    const common = {
      disabled: /^(no|false)$/i.test(field('Enabled').join('')),
      options,
      comps: field('Components'),
      comment: '',
    };
    return field('Types').flatMap((type) =>
      field('URIs').flatMap((uri) =>
        field('Suites').map((dist) => ({ ...common, type, uri, dist })),
      ),
    );
  });
}

export function optionOf({ options }: Source, name: string): string | undefined {
  return options.find((option) => option.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** Sets an option, unless `value` is absent. */
export function withOption(source: Source, name: string, value: string | undefined): Source {
  if (value === undefined || value === optionOf(source, name)) return source;
  const others = source.options.filter((option) => !option.startsWith(`${name}=`));
  return { ...source, options: [...others, `${name}=${value}`] };
}

const bareUri = ({ uri }: Source): string => uri.replace(/\/$/, '');

/** Whether two entries fetch any of the same lists. */
export function overlaps(a: Source, b: Source): boolean {
  const shares =
    a.comps.length === 0 || b.comps.length === 0 || a.comps.some((comp) => b.comps.includes(comp));
  return a.type === b.type && bareUri(a) === bareUri(b) && a.dist === b.dist && shares;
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
    architectures: optionOf(source, 'arch')?.split(',') ?? [],
    signedby: optionOf(source, 'signed-by') ?? '',
  });
}
