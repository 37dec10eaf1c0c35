import type { Source } from '../../render/scope.ts';
import type { Template } from '../runtime/template.ts';
import type { Syntax } from '../syntax/options.ts';
import { compileTemplate } from './compile.ts';

const MAX_TEMPLATES = 4000;
const MAX_CHARACTERS = 16_000_000;

/** Least recently used first. A compiled template holds code and no value that a render can change. */
const templates = new Map<string, Template>();
let characters = 0;

export function cachedTemplate(source: Source, syntax: Syntax): Template {
  const key = JSON.stringify([source.label, Object.values(syntax)]) + source.text;
  const template = templates.get(key) ?? compileTemplate(source, syntax);
  if (!templates.delete(key)) characters += key.length;
  templates.set(key, template);
  for (const oldest of templates.keys()) {
    if (templates.size <= MAX_TEMPLATES && characters <= MAX_CHARACTERS) break;
    templates.delete(oldest);
    characters -= oldest.length;
  }
  return template;
}
