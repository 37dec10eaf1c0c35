import { bytesOf, sizeOf, type Body } from './content.ts';
import { isText, MAX_DIFF_BYTES } from './diff.ts';
import { toRaw, trimEnd, trimStart } from './edit/text-file.ts';

/** Which differences count as cosmetic. Any of these options also ignores the order of lines. */
export interface Ignored {
  readonly ignore_ordering?: boolean;
  readonly ignore_whitespace?: boolean;
  readonly ignore_comment_characters?: readonly string[] | undefined;
}

export const ignoresAny = (ignored: Ignored): boolean =>
  Boolean(
    ignored.ignore_ordering ||
    ignored.ignore_whitespace ||
    ignored.ignore_comment_characters?.some(Boolean),
  );

function normalized(body: Body, marks: readonly string[], trims: boolean): string {
  const lines = bytesOf(body).toString('latin1').split('\n');
  const bare = lines.map((line) => {
    const code = marks.reduce((rest, mark) => rest.split(mark, 1).join(''), line);
    return trims ? trimStart(trimEnd(code)) : code;
  });
  return bare.filter(Boolean).sort().join('\n');
}

/** Whether two texts differ only in ways that are ignored. */
export function isCosmetic(before: Body, after: Body, ignored: Ignored): boolean {
  if (!ignoresAny(ignored)) return false;
  const { ignore_whitespace = false, ignore_comment_characters = [] } = ignored;
  const marks = ignore_comment_characters.filter(Boolean).map(toRaw);
  if (![before, after].every((body) => sizeOf(body) <= MAX_DIFF_BYTES && isText(body)))
    return false;
  return (
    normalized(before, marks, ignore_whitespace) === normalized(after, marks, ignore_whitespace)
  );
}
