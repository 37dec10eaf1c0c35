import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { BrineError } from '@brine/common/errors/error.ts';
import { SourceError } from '@brine/common/errors/source-error.ts';
import type { TreeFile } from '@brine/common/trees/tree.ts';
import { deepCopy } from '@brine/common/values/copy.ts';
import { str } from '@brine/common/values/repr.ts';
import { Dict, typeName } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { templateScope } from '../define/template-scope.ts';
import { headOf, type Body } from '../host/files/content.ts';
import { isText } from '../host/files/diff.ts';
import { entryAt, statusOf } from '../host/files/status.ts';
import type { Source } from '@brine/common/trees/source.ts';

export interface Templating {
  /** The engine's name, as the `template` argument gives it. */
  readonly template: string;
  readonly variables: Dict;
}

async function renderPython(context: Context, source: Source, variables: Dict): Promise<string> {
  const names = new Dict([['saltenv', context.saltenv], ...variables, ['context', variables]]);
  const text = await context.extensions.runPython(context, source, names);
  if (typeof text === 'string') return text;
  throw new BrineError(`${source.label}: run() must return text, not a ${typeName(text)}`);
}

export async function renderText(
  context: Context,
  source: Source,
  { template, variables }: Templating,
): Promise<string> {
  if (template === 'py') return renderPython(context, source, variables);
  if (template !== 'jinja') {
    throw new BrineError(`Specified template format ${template} is not supported`);
  }
  const { renderTemplate } = await import('@brine/common/template/render-template.ts');
  // States share these values, and a template may change them.
  const own = Array.from(deepCopy(variables), ([key, value]) => [str(key), value] as const);
  return (await renderTemplate(source, templateScope(context, own))).text;
}

/** Throws if `destination` is the template itself, whose output would replace it. */
export function refuseOwnTemplate(
  template: TreeFile,
  destination: string,
  followLinks = true,
): void {
  const [one, other] = [statusOf(template.path), (followLinks ? statusOf : entryAt)(destination)];
  if (!one || one.dev !== other?.dev || one.ino !== other.ino) return;
  throw new BrineError(
    `Source file cannot be the same as destination: the template ${destination} would be replaced by its own output`,
  );
}

/** Text in another encoding that has Jinja's marks. Copied as it is, it would be installed unrendered. */
const looksLikeTemplate = (bytes: Buffer): boolean =>
  !bytes.includes(0) &&
  isText(bytes) &&
  [
    ['{{', '}}'],
    ['{%', '%}'],
  ].some((marks) => marks.every((mark) => bytes.includes(mark)));

/** What a file renders to. One that is not text, such as an image, stays as it is. */
export async function renderFile(
  context: Context,
  file: TreeFile,
  templating: Templating,
): Promise<Body> {
  if (headOf(file, 512).includes(0)) return file;
  const bytes = readFileSync(file.path);
  if (!isUtf8(bytes)) {
    if (!looksLikeTemplate(bytes)) return file;
    throw new SourceError('the template is not UTF-8 text; save it as UTF-8', { file: file.label });
  }
  return Buffer.from(await renderText(context, { ...file, text: bytes.toString() }, templating));
}
