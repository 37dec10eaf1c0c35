// Edits to pinned libraries, made for the bundles and the tests alike.
import { JS_YAML_EDITS } from './js-yaml-edits.mjs';

const MSGPACKR_EDITS = [
  {
    why: 'Node reads a text several times faster, and keeps the byte order mark that TextDecoder drops',
    from: '\tif (length > 64 && decoder)\n\t\treturn decoder.decode(src.subarray(position, position += length));\n',
    to: "\treturn src.toString('utf8', position, position += length);\n",
  },
];

/** Any other source than the pinned one is refused. */
function patched(name, file, edits) {
  const edit = (source) =>
    edits.reduce((text, { why, from, to, count = 1 }) => {
      const parts = text.split(from);
      if (parts.length - 1 !== count) {
        throw new Error(
          `${name} has changed: the edit "${why}" fits ${parts.length - 1} places, not ${count}. ` +
            'See scripts/patches.mjs.',
        );
      }
      return parts.join(to);
    }, source);
  return { name, file, edit };
}

export const PATCHED_LIBRARIES = [
  patched('js-yaml', /js-yaml[/]dist[/]js-yaml\.mjs$/, JS_YAML_EDITS),
  patched('msgpackr', /msgpackr[/]unpack\.js$/, MSGPACKR_EDITS),
];
