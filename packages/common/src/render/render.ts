import { BrineError } from '../errors/error.ts';
import { SourceError, type Excerpt } from '../errors/source-error.ts';
import { didYouMean } from '../errors/suggest.ts';
import { keepPartsOfSecrets } from '../log/secrets.ts';
import type { Rendered, Scope } from '../template/scope.ts';
import type { Source } from '../trees/source.ts';
import { Dict } from '../values/value.ts';
import { json, yaml, yamlex } from './data-renderers.ts';
import { py } from './py-renderer.ts';
import type { Renderer, RenderOptions, Stage } from './stage.ts';

/** Each is loaded only when a pipe names it. */
const RENDERERS = new Map<string, () => Renderer | Promise<Renderer>>([
  ['jinja', async () => (await import('./jinja-renderer.ts')).jinja],
  ['yaml', () => yaml],
  ['json', () => json],
  ['yamlex', () => yamlex],
  ['py', () => py],
  ['gpg', async () => (await import('./gpg-renderer.ts')).gpg],
]);

const pipes = new Map<string, Renderer[]>();

async function loadPipe(pipe: string, place: Excerpt): Promise<Renderer[]> {
  const renderers: Renderer[] = [];
  // An older spelling names the two the other way round: yaml_jinja.
  for (const step of pipe.replace(/^(yaml|json|yamlex)_(\w+)$/, '$2|$1').split('|')) {
    const [name = '', ...words] = step.trim().split(/\s+/);
    const load = RENDERERS.get(name);
    if (!load) {
      if (name === 'pydsl' || name === 'pyobjects') {
        const reason = `Brine has no ${name} renderer; write this file as YAML, or as #!py with a run()`;
        throw new SourceError(reason, place);
      }
      const known = [...RENDERERS.keys()];
      const hint = didYouMean(name, known) || `; there are ${known.join(', ')}`;
      throw new SourceError(`the renderer '${name}' is not available${hint}`, place);
    }
    // `jinja -s` says that the input is not the file itself, which makes no difference here.
    if (name === 'jinja' && words.some((word) => word !== '-s')) {
      throw new SourceError(`the jinja renderer has no option '${words.join(' ')}'`, place);
    }
    renderers.push(await load());
  }
  pipes.set(pipe, renderers);
  return renderers;
}

/** A text's first line, if it names renderers. A script's `#!/bin/sh` does not. */
export function shebangOf(text: string): string | undefined {
  return /^#!(?!\/).*/.exec(text)?.[0];
}

/** Runs a source through the pipe that its shebang names, or else the default pipe. */
export async function render(
  source: Source,
  scope: Scope,
  options: RenderOptions = {},
): Promise<Rendered> {
  const { text, label: file } = source;
  scope.onSource?.(source);
  if (!/\S/.test(text)) return { value: new Dict(), placeOf: () => undefined };
  const shebang = options.ignoreShebang ? undefined : shebangOf(text);
  const pipe = shebang?.slice(2).trim() ?? options.pipe ?? scope.settings.renderer;
  const renderers =
    pipes.get(pipe) ??
    (await loadPipe(pipe, shebang ? { file, line: 1, source: shebang } : { file }));
  const job = { source, scope, sls: options.sls };
  let stage: Stage = { value: text };
  let secret = false;
  try {
    for (const renderer of renderers) {
      stage = await renderer(stage, job);
      secret ||= stage.secret ?? false;
      if (!secret && stage.placeOfLine && typeof stage.value === 'string')
        options.onText?.(stage.value);
    }
  } catch (error) {
    if (!secret || !(error instanceof BrineError)) throw error;
    const reason = 'its decrypted text does not render; decrypt it by hand to see the fault';
    throw new SourceError(reason, { file });
  }
  // The values of a file that was decrypted before it was parsed are only parts of its lines.
  if (secret) keepPartsOfSecrets(stage.value);
  return { value: stage.value, placeOf: stage.placeOf ?? (() => undefined) };
}
