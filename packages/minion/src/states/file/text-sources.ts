import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import { readSource } from '@brine/common/trees/sls.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import type { Context } from '../../define/context.ts';
import { optionalName } from '../../host/parameters.ts';
import { notFound } from '../../sources/choose.ts';
import { fetchSource } from '../../sources/fetch.ts';
import { renderText } from '../../sources/template.ts';
import { templateParameters, templateVariables } from './parameters.ts';

/** The arguments with which an edit takes its text from files. */
export const textSourceParameters = {
  source: optionalName.describe(
    'The address or path of a file that holds the text, such as `salt://motd/footer`.',
  ),
  source_hash: optionalName.describe(
    'The sum that `source` must have, such as `sha256=SUM`, or the address of a file of sums.',
  ),
  sources: z
    .array(scalarText)
    .default([])
    .describe('Several addresses or paths, in place of `source`. Their texts are used in order.'),
  source_hashes: z
    .array(scalarText.nullable())
    .default([])
    .describe('The sum of each of `sources`, in the same order. None skips one.'),
  ...templateParameters,
  template: z
    .union([z.literal(false), z.null(), z.string()])
    .default('jinja')
    .describe(
      'How `source` or `sources` is rendered: `jinja` or `py`. False or None takes the text as it is. Inline text is never rendered again.',
    ),
};

export async function readSources(
  args: Arguments<typeof textSourceParameters>,
  context: Context,
): Promise<string[]> {
  const { source, sources, template } = args;
  if (source && sources.length > 0)
    throw new BrineError('source and sources are mutually exclusive');
  const hashes = source ? [args.source_hash] : args.source_hashes;
  const texts: string[] = [];
  for (const [at, address] of (source ? [source] : sources).entries()) {
    const file = await fetchSource(context, address, { hash: hashes[at] ?? undefined });
    if (!file) throw notFound(context, address);
    const text = readSource(file);
    texts.push(
      template
        ? await renderText(context, text, { template, variables: templateVariables(args) })
        : text.text,
    );
  }
  return texts;
}
