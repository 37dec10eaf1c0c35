import { SourceError } from '../errors/source-error.ts';
import { loadJson } from '../json/load.ts';
import { Dict, truthy } from '../values/value.ts';
import { loadYamlDocument } from '../yaml/load.ts';
import { textOf, type Renderer, type Stage } from './stage.ts';

const MAX_SHOWN_COLUMNS = 120;

/** Runs a parser on a stage's text, and moves any fault to the line that made that text. */
function parsing<T>({ placeOfLine }: Stage, parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    if (!(error instanceof SourceError) || !placeOfLine) throw error;
    const { line = 1, source: rendered = '', column, length } = error.place;
    const place = placeOfLine(line);
    if (place.source === rendered)
      throw new SourceError(error.reason, { ...place, column, length });
    const shown = rendered.trim().slice(0, MAX_SHOWN_COLUMNS);
    const result = place.source === undefined ? '' : ` (the line renders as: ${shown})`;
    throw new SourceError(error.reason + result, place);
  }
}

function yamlRenderer(name: string, dialect: 'salt' | 'yamlex'): Renderer {
  return (input, job) => {
    const { label } = job.source;
    const text = textOf(input, job, name);
    const document = parsing(input, () =>
      loadYamlDocument(text, label, { dialect, ordered: true }),
    );
    return {
      value: truthy(document.value) ? document.value : new Dict(),
      placeOf(mapping, key) {
        const outputLine = document.lineOf(mapping, key);
        if (outputLine === undefined) return undefined;
        const { file, line } = input.placeOfLine?.(outputLine) ?? { file: label, line: outputLine };
        return { file, line };
      },
    };
  };
}

export const yaml = yamlRenderer('yaml', 'salt');

export const yamlex = yamlRenderer('yamlex', 'yamlex');

export const json: Renderer = (input, job) => {
  const text = textOf(input, job, 'json').replace(/^#!.*/, '');
  return {
    value: text.trim() ? parsing(input, () => loadJson(text, job.source.label)) : new Dict(),
  };
};
