import { BrineError } from '@brine/common/errors/error.ts';
import { isDeb822, SOURCES_LIST, type FiledSource, type SourceFiles } from './source-files.ts';
import {
  architecturesOf,
  isSame,
  isSameRelease,
  nameOf,
  optionOf,
  overlaps,
  withOption,
  type Source,
} from './source.ts';
import { EMBEDDED_KEY } from './stanza.ts';

/** apt refuses to run while entries of one Release file differ in any of these. */
const RELEASE_OPTION =
  /^(signed-by|trusted|allow-.*|check-.*|valid-until-.*|date-max-future|inrelease-path)=/;

const releaseOptions = ({ options }: Source): string[] =>
  options.filter((option) => RELEASE_OPTION.test(option)).sort();

const agree = (a: Source, b: Source): boolean =>
  releaseOptions(a).join(' ') === releaseOptions(b).join(' ');

const hasEmbeddedKey = (source: Source): boolean => optionOf(source, 'signed-by') === EMBEDDED_KEY;

const alignedWith = (source: Source, model: Source): Source => ({
  ...source,
  options: [
    ...source.options.filter((option) => !RELEASE_OPTION.test(option)),
    ...releaseOptions(model),
  ],
});

/** What is left of an entry without the components of `other`, which it overlaps. */
function lessComponents(source: Source, other: Source): Source[] {
  const comps = source.comps.filter((comp) => !other.comps.includes(comp));
  return comps.length > 0 && other.comps.length > 0 ? [{ ...source, comps }] : [];
}

/** Takes the named components and architectures out of every entry. Gives the entries that had any. */
export function removeSource(files: SourceFiles, unwanted: Source, native: string): Source[] {
  const found = files.sources().filter((source) => overlaps(source, unwanted, native));
  const named = architecturesOf(unwanted);
  files.rewrite((source) => {
    if (!found.includes(source)) return [source];
    const own = architecturesOf(source) ?? [];
    const spared = own.filter((arch) => named?.includes(arch) === false);
    if (spared.length === 0) return lessComponents(source, unwanted);
    const only = (archs: string[]): Source => withOption(source, 'arch', archs.join(','));
    const others = own.filter((arch) => !spared.includes(arch));
    return [only(spared), ...lessComponents(only(others), unwanted)];
  });
  return found;
}

export interface Placement {
  /** The host's architecture. */
  readonly native: string;
  readonly file?: string;
  /** Whether `file` is to hold nothing but this entry and those of `peers`. */
  readonly clean?: boolean;
  /** The entries that the other states of the run ask for. */
  readonly peers: readonly Source[];
  /** The keyring to name where the entry's key is now embedded, if the state gives a key. */
  readonly ownKeyring?: string;
}

/** The entry that `wanted` takes the place of, and any others that fetch the same lists. */
function rivalsOf(files: SourceFiles, wanted: Source, { native, file }: Placement): FiledSource[] {
  const related = files.sources().filter((source) => overlaps(source, wanted, native));
  const active = related.filter(({ disabled }) => !disabled);
  const rank = (source: FiledSource): number =>
    2 * Number(source.file === file) + Number(isSame(source, wanted));
  // A commented copy of an entry does not count while the entry itself is there.
  return (active.length > 0 ? active : related).sort((a, b) => rank(b) - rank(a));
}

/**
 * `given`, plus the options that it omits but must keep: the key of its Release file, and the
 * options of a stanza in a file that the state does not name, such as the distribution's.
 */
function completed(files: SourceFiles, given: Source, at: Placement, old?: FiledSource): Source {
  const stanza = old && isDeb822(old.file) ? old : undefined;
  const kept = stanza && stanza.file !== at.file ? stanza.options : [];
  const names = given.options.map(nameOf);
  const options = [...given.options, ...kept.filter((option) => !names.includes(nameOf(option)))];
  const siblings = files
    .sources()
    .filter((source) => source !== old && !source.disabled && isSameRelease(source, given))
    .filter(({ file }) => !at.clean || file !== at.file);
  const key = [given, stanza, ...siblings]
    .map((source) => source && optionOf(source, 'signed-by'))
    .find(Boolean);
  const source = { ...given, options, comment: given.comment || (old?.comment ?? '') };
  return withOption(source, 'signed-by', (key === EMBEDDED_KEY && at.ownKeyring) || key);
}

/** Adds or updates an entry. Returns the entry as written, and the one that it replaces. */
export function placeSource(
  files: SourceFiles,
  given: Source,
  at: Placement,
): { wanted: Source; old?: FiledSource } {
  const [old, ...twins] = rivalsOf(files, given, at);
  const wanted = completed(files, given, at, old);
  const target = files.file(at.file ?? old?.file ?? SOURCES_LIST);
  const hasSameSettings = (source: Source): boolean =>
    isSame({ ...source, comps: wanted.comps }, wanted);
  const peersOf = (source: Source): Source[] =>
    at.peers.filter((peer) => overlaps(source, peer, at.native));
  // In a file that the state does not name, a stanza keeps its other components.
  const rest = old && isDeb822(old.file) && old.file !== at.file ? lessComponents(old, wanted) : [];
  const fits =
    old?.comment === wanted.comment &&
    (rest.length > 0
      ? hasSameSettings(old) && wanted.comps.every((comp) => old.comps.includes(comp))
      : isSame(old, wanted));
  // A stanza is not moved to another file, since a package may write it back.
  const stays = old && (old.file === target.path || (!at.clean && (fits || isDeb822(old.file))));
  // An embedded key cannot be named, so a new entry becomes a copy of the stanza that has it.
  const needsStanza = hasEmbeddedKey(wanted) && !(stays && hasEmbeddedKey(old));
  const model = needsStanza
    ? files.sources().find((source) => hasEmbeddedKey(source) && isSameRelease(source, wanted))
    : undefined;
  if (model && (at.clean || stays)) {
    throw new BrineError(`its key is embedded in ${model.file}: give it a signed-by option`);
  }

  const remainderOf = (source: Source): Source[] =>
    lessComponents(source, wanted).map((one) => (wanted.disabled ? one : alignedWith(one, wanted)));

  function replacing(source: FiledSource): readonly Source[] {
    if (stays && fits) return [source];
    const [others] = rest;
    if (stays && others && hasSameSettings(others)) {
      return [{ ...wanted, comps: [...new Set([...source.comps, ...wanted.comps])] }];
    }
    return [...(stays ? [wanted] : []), ...(others ? remainderOf(source) : [])];
  }

  /** Entries of one Release file change together, if they share a file or their states agree. */
  function following(source: FiledSource): Source {
    if (source.disabled || wanted.disabled || !isSameRelease(source, wanted)) return source;
    const follows =
      source.file === old?.file || peersOf(source).some((peer) => agree(peer, wanted));
    return follows && !agree(source, wanted) ? alignedWith(source, wanted) : source;
  }

  files.rewrite((source) => {
    if (source === old) return replacing(source);
    if (source === model) return [source, wanted];
    const isStale = at.clean && source.file === target.path && peersOf(source).length === 0;
    if (isStale) return [];
    const isRival = !source.disabled && twins.includes(source) && peersOf(source).length === 0;
    if (!isRival || hasSameSettings(source)) return [following(source)];
    return remainderOf(source);
  });
  if (at.clean) target.dropMalformed();
  if (!stays && !model) target.add(wanted);
  return { wanted, old };
}
