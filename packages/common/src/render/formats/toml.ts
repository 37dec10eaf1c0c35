import { BrineError } from '../../errors/error.ts';
import { dumpJson } from '../../json/dump.ts';
import { deepCopy } from '../../values/copy.ts';
import { floatRepr, str } from '../../values/repr.ts';
import { Dict, Float, type Value } from '../../values/value.ts';

type Table = readonly [path: string, content: Dict];

const quote = (text: Value): string => dumpJson(text).replaceAll('\x7f', '\\u007f');
const keyText = (key: Value): string => (/^[\w-]+$/.test(str(key)) ? str(key) : quote(str(key)));

function inline(value: Value): string {
  if (value === null) throw new BrineError('a TOML list cannot hold None');
  if (value instanceof Float) return floatRepr(value.value).replace(/(e[-+])0/, '$1');
  if (Array.isArray(value)) return `[${value.map((item) => ` ${inline(item)},`).join('')}]`;
  if (!(value instanceof Dict)) return quote(value);
  const pairs = Array.from(value, ([key, item]) => ` ${keyText(key)} = ${inline(item)}`);
  return `{${pairs.join(',')} }`;
}

const isTableList = (value: Value): value is Dict[] =>
  Array.isArray(value) && value.length > 0 && value.every((item) => item instanceof Dict);

/** A table's own lines, its lists of tables last. The tables within it join `queue`. */
function body([path, content]: Table, queue: Table[]): string {
  let [lines, lists] = ['', ''];
  for (const [key, value] of content) {
    const inner = path ? `${path}.${keyText(key)}` : keyText(key);
    if (value instanceof Dict) queue.push([inner, value]);
    else if (isTableList(value)) lists += value.map((item) => listEntry([inner, item])).join('');
    else if (value !== null) lines += `${keyText(key)} = ${inline(value)}\n`;
  }
  return lines + lists;
}

/** The tables below one, level by level. One that holds only tables needs no header. */
function* below(queue: Table[]): Generator<string> {
  for (const table of queue) {
    const waiting = queue.length;
    const lines = body(table, queue);
    if (lines || queue.length === waiting) yield `[${table[0]}]\n${lines}`;
  }
}

function listEntry(table: Table): string {
  const queue: Table[] = [];
  const lines = body(table, queue);
  const spaced = lines.startsWith('[') ? `\n${lines}` : `${lines}\n`;
  return `[[${table[0]}]]\n${spaced}${[...below(queue)].join('')}`;
}

/** A mapping as TOML, laid out as Salt lays it out. Keys whose value is None are left out. */
export function dumpToml(value: Value): string {
  if (!(value instanceof Dict)) throw new BrineError('it takes a mapping');
  const queue: Table[] = [];
  const parts = [body(['', deepCopy(value)], queue), ...below(queue)].filter(Boolean);
  const isSpaced = (part: string, i: number): boolean =>
    i === parts.length - 1 || part.endsWith('\n\n');
  return parts.map((part, i) => (isSpaced(part, i) ? part : `${part}\n`)).join('');
}
