import { characterOf } from '../../python/format-spec.ts';

/** Runs of HTML's named characters, by the code point of the first. */
const RUNS: readonly (readonly [number, string])[] = [
  [0x22, 'quot num dollar percnt amp apos'],
  [0x3c, 'lt equals gt'],
  [0xa0, 'nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy reg macr'],
  [0xb0, 'deg plusmn sup2 sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34'],
  [0xbf, 'iquest Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml'],
  [0xcc, 'Igrave Iacute Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash'],
  [0xd9, 'Ugrave Uacute Ucirc Uuml Yacute THORN szlig agrave aacute acirc atilde auml aring'],
  [0xe6, 'aelig ccedil egrave eacute ecirc euml igrave iacute icirc iuml eth ntilde ograve'],
  [0xf3, 'oacute ocirc otilde ouml divide oslash ugrave uacute ucirc uuml yacute thorn yuml'],
  [0x152, 'OElig oelig'],
  [0x2002, 'ensp emsp'],
  [0x2013, 'ndash mdash'],
  [0x2018, 'lsquo rsquo sbquo'],
  [0x201c, 'ldquo rdquo bdquo'],
  [0x2020, 'dagger Dagger bull'],
  [0x2026, 'hellip'],
  [0x2039, 'lsaquo rsaquo'],
  [0x20ac, 'euro'],
  [0x2122, 'trade'],
  [0x2190, 'larr uarr rarr darr harr'],
];

function codeNamed(name: string): number | undefined {
  for (const [first, names] of RUNS) {
    const index = names.split(' ').indexOf(name);
    if (index >= 0) return first + index;
  }
  return undefined;
}

/** Text with `&eacute;`, `&#233;` and `&#xe9;` as the characters that they stand for. */
export function decodeEntities(text: string): string {
  return text.replace(
    /&(?:#(\d+|x[\da-f]+)|(\w+));/gi,
    (entity, digits?: string, name?: string) => {
      const code = digits ? Number(digits.replace(/^x/i, '0x')) : codeNamed(name ?? '');
      return code === undefined ? entity : characterOf(code);
    },
  );
}
