import { BrineError } from '@brine/common/errors/error.ts';
import { encode } from '@brine/common/python/encodings.ts';
import { splitLines } from '@brine/common/python/text.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { textOrBytes } from '@brine/common/text/bytes.ts';
import { str } from '@brine/common/values/repr.ts';
import { takes } from '@brine/common/values/schema-types.ts';
import { anyValue, flag, oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { truthy, type Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { encodingParameters } from '../../host/files/parameters.ts';
import { renderText, type Templating } from '../../sources/template.ts';

export const contentsParameters = {
  contents: takes(
    'text or a list',
    anyValue
      .optional()
      .transform((value) => value ?? undefined)
      .describe(
        'The content of the file, in place of a `source`. A list gives one item to a line.',
      ),
  ),
  contents_pillar: oneOrMany(scalarText)
    .optional()
    .describe(
      'The pillar key that holds the content, such as `app:tls:key`. The values of several keys are joined by line breaks.',
    ),
  contents_grains: oneOrMany(scalarText)
    .optional()
    .describe(
      'The grain that holds the content, such as `fqdn`. The values of several grains are joined by line breaks.',
    ),
  contents_newline: flag
    .default(true)
    .describe(
      'End the content with a line break. False removes any final line breaks. It does not affect a `source`.',
    ),
  contents_delimiter: scalarText
    .default(':')
    .describe('What separates the levels of a key in `contents_pillar` or `contents_grains`.'),
  allow_empty: flag
    .default(true)
    .describe(
      'With False, the state fails if `contents`, `contents_pillar` or `contents_grains` gives an empty value.',
    ),
  ...encodingParameters,
  encoding: encodingParameters.encoding.describe(
    'The encoding in which inline content is written, if not UTF-8: `utf-8-sig`, `ascii`, `latin-1`, `utf-16` or `utf-32`. The last two may end in `-le` or `-be`. It does not affect a `source`.',
  ),
};

type ContentsArguments = Arguments<typeof contentsParameters>;

export function encodeText(text: string, args: Arguments<typeof encodingParameters>): Buffer {
  return Buffer.from(encode(text, args.encoding, args.encoding_errors));
}

function lookUp(kind: string, data: Dict, keys: string[], delimiter: string): Value {
  const values = keys.map((key) => {
    const value = traverse(data, key, delimiter);
    if (value === undefined) throw new BrineError(`${kind} ${key} does not exist`);
    return value;
  });
  return values.length === 1 ? (values[0] ?? null) : values.map(str).join('\n');
}

/** The value of whichever `contents` argument is given. Null when none is, or it holds None. */
export async function findContents(args: ContentsArguments, context: Context): Promise<Value> {
  const { contents, contents_pillar: pillar, contents_grains: grains, contents_delimiter } = args;
  if ([contents, pillar, grains].filter((given) => given !== undefined).length > 1) {
    throw new BrineError(
      "Only one of 'contents', 'contents_pillar', and 'contents_grains' is permitted",
    );
  }
  let value = contents ?? null;
  if (pillar) value = lookUp('Pillar', await context.pillar.current(), pillar, contents_delimiter);
  if (grains) value = lookUp('Grain', await context.grains.current(), grains, contents_delimiter);
  if (args.allow_empty || truthy(value) || (contents ?? pillar ?? grains) === undefined)
    return value;
  const origin = pillar ? `contents_pillar ${pillar.join(', ')}` : "'contents'";
  throw new BrineError(
    `${grains ? `contents_grains ${grains.join(', ')}` : origin} value would result in empty contents. Set allow_empty to True to allow the managed file to be empty.`,
  );
}

export async function contentsAsBytes(
  value: Value,
  args: ContentsArguments,
  context: Context,
  templating: Templating | undefined,
): Promise<Buffer> {
  const given = value instanceof Uint8Array ? textOrBytes(value) : value;
  if (given instanceof Uint8Array) {
    if (templating) throw new BrineError('The contents are binary data, and cannot be a template');
    return Buffer.from(given);
  }
  const parts = Array.isArray(given) ? given : [given];
  if (parts.length === 0)
    throw new BrineError('The contents are an empty list. SLS is likely malformed.');
  const lines = parts.flatMap((part) => splitLines(str(part)));
  if (!args.contents_newline) while (lines.at(-1) === '') lines.pop();
  const text = lines.join('\n') + (args.contents_newline && lines.length > 0 ? '\n' : '');
  const source = { label: 'contents', text };
  return encodeText(templating ? await renderText(context, source, templating) : text, args);
}
