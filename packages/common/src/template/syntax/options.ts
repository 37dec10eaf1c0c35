import { BrineError, unlessInvalid } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { loadJson } from '../../json/load.ts';
import type { Log } from '../../log/log.ts';
import type { Source } from '../../trees/source.ts';
import { remembered } from '../../values/remember.ts';
import { str } from '../../values/repr.ts';
import { Dict, truthy } from '../../values/value.ts';
import type { RenderSettings } from '../scope.ts';

const TEXTS = {
  block_start_string: '{%',
  block_end_string: '%}',
  variable_start_string: '{{',
  variable_end_string: '}}',
  comment_start_string: '{#',
  comment_end_string: '#}',
  line_statement_prefix: '',
  line_comment_prefix: '',
  newline_sequence: '\n',
};
const FLAGS = { trim_blocks: false, lstrip_blocks: false, keep_trailing_newline: false };

export type Syntax = Readonly<typeof TEXTS & typeof FLAGS> & {
  /** Whether the template has a `HEADER` line, which prints nothing. */
  readonly hasHeader?: boolean;
};

/** The first line, or the one below a line that names renderers. */
export const HEADER = /^(#!(?!\/)[^\r\n]*(?:\r\n?|\n))?#jinja2:([^\r\n]*)\n?/;

const warned = new Set<string>();

function isKeyOf<T extends object>(table: T, key: string): key is keyof T & string {
  return Object.hasOwn(table, key);
}

const [forSls, forOthers] = [
  new WeakMap<RenderSettings, Syntax>(),
  new WeakMap<RenderSettings, Syntax>(),
];

/** The syntax that `jinja_sls_env` gives to SLS files, or `jinja_env` to other templates. */
export function syntaxOf(settings: RenderSettings, sls: boolean, log: Log): Syntax {
  return remembered(sls ? forSls : forOthers, settings, () => readSyntax(settings, sls, log));
}

function readSyntax(settings: RenderSettings, sls: boolean, log: Log): Syntax {
  const option = sls ? 'jinja_sls_env' : 'jinja_env';
  const syntax = overridden({ ...TEXTS, ...FLAGS }, settings[option], option, log);
  return {
    ...syntax,
    trim_blocks: syntax.trim_blocks || settings.jinja_trim_blocks,
    lstrip_blocks: syntax.lstrip_blocks || settings.jinja_lstrip_blocks,
  };
}

/** The syntax that a template's `#jinja2: {…}` line asks for, if it has one. */
export function headerSyntax({ label, text }: Source, base: Syntax, log: Log): Syntax | undefined {
  const payload = HEADER.exec(text)?.[2]?.trim();
  if (!payload) return undefined;
  const options = unlessInvalid(() => loadJson(payload, 'the header'));
  if (options instanceof Dict) return overridden(base, options, label, log);
  log.warn(`${label}: the #jinja2: line does not hold a JSON object, so it is printed as text`);
  return undefined;
}

function overridden(base: Syntax, options: Dict, option: string, log: Log): Syntax {
  const syntax = { ...base };
  for (const [name, value] of options) {
    const key = str(name).toLowerCase();
    if (isKeyOf(FLAGS, key)) syntax[key] = truthy(value);
    else if (isKeyOf(TEXTS, key)) syntax[key] = truthy(value) ? str(value) : TEXTS[key];
    else if (!warned.has(key)) {
      warned.add(key);
      log.warn(`${option}: '${key}' is not a setting${didYouMean(key, Object.keys(syntax))}`);
    }
  }
  if (!['\n', '\r\n', '\r'].includes(syntax.newline_sequence)) {
    throw new BrineError(`${option}: newline_sequence must be "\\n", "\\r\\n" or "\\r"`);
  }
  return syntax;
}
