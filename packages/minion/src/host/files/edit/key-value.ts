import { BrineError } from '@brine/common/errors/error.ts';
import { repr, str } from '@brine/common/values/repr.ts';
import { typeName, type Dict, type Value } from '@brine/common/values/value.ts';
import { linesOf } from '../diff.ts';
import { stripLeading } from './comment.ts';
import { fromRaw, toRaw, withFinalNewline } from './text-file.ts';

export interface KeyRules {
  readonly separator: string;
  /** How many lines each key should have. If negative, the existing number is kept. */
  readonly count: number;
  /** The comment characters that may be stripped from a line to enable it. */
  readonly uncomment?: string | undefined;
  readonly append_if_not_found: boolean;
  readonly prepend_if_not_found: boolean;
  /** Whether to remove every line that sets none of the keys. */
  readonly prune: boolean;
  readonly key_ignore_case: boolean;
  readonly value_ignore_case: boolean;
}

export interface KeyReport {
  /** What changed, in the rows that `file.keyvalue` reports. */
  readonly rows: string[];
  changedLines: number;
}

interface Setting {
  readonly key: string;
  readonly value: Value;
  seen: number;
}

const folded = (text: string, ignoreCase: boolean): string =>
  ignoreCase ? text.toLowerCase() : text;

function reviseLine(
  raw: string,
  settings: ReadonlyMap<string, Setting>,
  rules: KeyRules,
  report: KeyReport,
): string {
  const line = fromRaw(raw);
  const bare =
    rules.uncomment === undefined ? line.trimStart() : stripLeading(line, rules.uncomment);
  const at = bare.indexOf(rules.separator);
  const key = bare.slice(0, at);
  const setting = at === -1 ? undefined : settings.get(folded(key, rules.key_ignore_case));
  const unwanted = (): string => {
    if (!rules.prune) return raw;
    report.changedLines += 1;
    report.rows.push(`- ${line}`);
    return '';
  };
  if (!setting) return unwanted();
  const [disabled, wanted] = [bare !== line, setting.seen < rules.count];
  if (disabled && !wanted) return raw;
  setting.seen += 1;
  const surplus = !wanted && rules.count >= 0;
  const [has, wants] = [bare.slice(at + rules.separator.length), str(setting.value)].map((text) =>
    folded(text.trim(), rules.value_ignore_case),
  );
  if (!disabled && !surplus && has === wants) return raw;
  report.changedLines += 1;
  report.rows.push(`- ${line}`);
  if (surplus) return '';
  const revised = key + rules.separator + str(setting.value);
  const note = typeof setting.value === 'string' ? '' : ` (from ${typeName(setting.value)} type)`;
  report.rows.push(`+ ${revised}${note}\n`);
  return toRaw(revised) + (raw.endsWith('\r\n') ? '\r\n' : '\n');
}

/** Rejects a setting that would not read back as written: every run would add it again. */
function onOneLine(key: string, given: Value, separator: string): Value {
  // A YAML block ends in a line break.
  const value = typeof given === 'string' ? given.replace(/(?<![\r\n])[\r\n]+$/, '') : given;
  const line = key + separator + str(value);
  if (/[\r\n]/.test(line)) {
    throw new BrineError(
      `The setting ${repr(key)} has a line break, and file.keyvalue sets single lines. Use file.blockreplace or file.replace.`,
    );
  }
  if (line.indexOf(separator) !== key.length) {
    throw new BrineError(
      `The key ${repr(key)} cannot be told from the separator ${repr(separator)}`,
    );
  }
  return value;
}

/** Raw text with the keys set. What changed is added to `report`. */
export function setKeys(raw: string, values: Dict, rules: KeyRules, report: KeyReport): string {
  const settings = new Map<string, Setting>();
  for (const [key, given] of values) {
    const value = onOneLine(str(key), given, rules.separator);
    settings.set(folded(str(key), rules.key_ignore_case), { key: str(key), value, seen: 0 });
  }
  const text = linesOf(raw)
    .map((line) => reviseLine(line, settings, rules, report))
    .join('');
  const missing = [...settings.values()]
    .filter(({ seen }) => seen < (rules.count < 0 ? 1 : rules.count))
    .map(({ key, value }) => `${key}${rules.separator}${str(value)}\n`);
  if (missing.length === 0 || !(rules.append_if_not_found || rules.prepend_if_not_found))
    return text;
  report.changedLines += missing.length;
  if (rules.append_if_not_found) {
    report.rows.push('- <EOF>\n', ...missing.map((line) => `+ ${line}`), '+ <EOF>\n');
    return withFinalNewline(text) + toRaw(missing.join(''));
  }
  missing.reverse();
  report.rows.unshift('  <SOF>\n', ...missing.map((line) => `+ ${line}`));
  return toRaw(missing.join('')) + text;
}
