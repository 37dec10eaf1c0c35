import type { Excerpt } from '../errors/source-error.ts';
import { hasSecrets } from '../log/secrets.ts';
import type { Source } from '../trees/source.ts';
import { compileTemplate } from './compiler/compile.ts';
import { folderOf } from './path-variables.ts';
import { runTemplate } from './runtime/composition.ts';
import { FOLLOW_SECRETS } from './runtime/follow-secrets.ts';
import { Context, Frame } from './runtime/frame.ts';
import { Output } from './runtime/output.ts';
import { Render } from './runtime/render.ts';
import type { Template } from './runtime/template.ts';
import type { Scope } from './scope.ts';
import { headerSyntax, syntaxOf, type Syntax } from './syntax/options.ts';

export interface RenderedText {
  readonly text: string;
  /** The template line that printed a line of `text`, counted from 1. */
  placeOfLine(this: void, outputLine: number): Excerpt;
}

/** Renders Jinja to text. `sls` chooses `jinja_sls_env` over `jinja_env`. */
export async function renderTemplate(
  source: Source,
  scope: Scope,
  options: { sls?: boolean } = {},
): Promise<RenderedText> {
  const configured = syntaxOf(scope.settings, options.sls ?? false, scope.log);
  const asked = headerSyntax(source, configured, scope.log);
  const instrument = scope.instrument ?? (hasSecrets() ? FOLLOW_SECRETS : undefined);
  // As in Salt, the top template's header also holds for what it imports.
  const compile = (file: Source, syntax: Syntax = asked ?? configured): Template => {
    scope.onSource?.(file);
    const plain = compileTemplate(file, syntax);
    return instrument ? { ...plain, ...plain.instrumented(instrument) } : plain;
  };
  const template = compile(source, asked && { ...asked, hasHeader: true });
  const render = new Render(scope, compile);
  const name = source.name ?? '';
  const tpldir = scope.variables.get('tpldir');
  const folder = typeof tpldir === 'string' ? tpldir : folderOf(name);
  const output = new Output();
  await render.fetchGlobals(template);
  await runTemplate(new Frame(render, { template, name, folder }, new Context()), output);
  return {
    // Jinja drops a template's last newline, and Salt puts it back.
    text: output.text() + (source.text.endsWith('\n') ? '\n' : ''),
    placeOfLine: (line) => output.placeOfLine(line) ?? template.source.line(0),
  };
}
