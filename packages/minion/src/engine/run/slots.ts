import { BrineError } from '@brine/common/errors/error.ts';
import { repr } from '@brine/common/values/repr.ts';
import { traverse } from '@brine/common/values/traverse.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import { invoke, READ_ON_HOST } from '../../define/call.ts';
import type { Context } from '../../define/context.ts';

const MARK = '__slot__:';
const OPENING = /^__slot__:salt:\s*([\w.]+)\s*\(/;
const TOKEN = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[^]/g;
const AFTER_CALL = /^\s*(?:\.([^~]*))?(?:~([^]*))?$/;
const QUOTED = /^(["'])([^]*)\1$/;
const KEYWORD = /^(\w+)\s*=\s*/;

/** Below this depth of an argument, text is only text. */
const MAX_SLOT_DEPTH = 2;

const isSlot = (value: Value): value is string =>
  typeof value === 'string' && value.startsWith(MARK);

function unquoted(word: string): string {
  return word.replace(TOKEN, (token) =>
    token.length === 1 ? token : token.slice(1, -1).replace(/\\(["'\\])/g, '$1'),
  );
}

/** The words between a call's brackets, and the text after them. */
function splitCall(text: string): { words: string[]; rest: string } | undefined {
  const words: string[] = [];
  let [start, depth] = [0, 0];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    if (depth === 0 && (token === ',' || token === ')')) {
      words.push(text.slice(start, index).trim());
      start = index + 1;
      if (token === ')') return { words: words.filter(Boolean), rest: text.slice(start) };
    } else if ('([{'.includes(token)) depth += 1;
    else if (')]}'.includes(token)) depth -= 1;
  }
  return undefined;
}

async function evaluate(slot: string, context: Context): Promise<Value> {
  const [opening = '', fun] = OPENING.exec(slot) ?? [];
  const call = splitCall(slot.slice(opening.length));
  const after = call && AFTER_CALL.exec(call.rest);
  if (fun === undefined || !after) {
    throw new BrineError(`Malformed slot ${repr(slot)}: write ${MARK}salt:module.function(...)`);
  }
  const args: Value[] = [];
  const kwargs = new Dict();
  for (const word of call.words) {
    const [prefix = '', key] = KEYWORD.exec(word) ?? [];
    if (key === undefined) args.push(unquoted(word));
    else kwargs.set(key, unquoted(word.slice(prefix.length)));
  }
  const [, path, suffix] = after;
  const { value } = await invoke({ ...context, ...READ_ON_HOST }, fun, args, kwargs);
  const picked = path === undefined ? value : (traverse(value, path.trim(), '.') ?? null);
  if (suffix === undefined) return picked;
  if (typeof picked === 'string') return picked + suffix.trim().replace(QUOTED, '$2');
  throw new BrineError(`The slot ${repr(slot)} cannot append: ${fun} did not give text`);
}

export function hasSlot(value: Value, depth: number): boolean {
  if (!(value instanceof Dict || Array.isArray(value))) return isSlot(value);
  return depth <= MAX_SLOT_DEPTH && [...value.values()].some((item) => hasSlot(item, depth + 1));
}

async function fill(value: Value, context: Context, depth: number): Promise<Value> {
  if (isSlot(value)) return evaluate(value, context);
  if (value instanceof Dict) return fillSlots(value, context, depth);
  if (!Array.isArray(value) || !hasSlot(value, depth)) return value;
  const items: Value[] = [];
  for (const item of value) items.push(await fill(item, context, depth + 1));
  return items;
}

/** The arguments with each `__slot__:` text replaced by what its function returns now. */
export async function fillSlots(args: Dict, context: Context, depth = 0): Promise<Dict> {
  if (!hasSlot(args, depth)) return args;
  const filled = new Dict();
  for (const [key, value] of args) filled.set(key, await fill(value, context, depth + 1));
  return filled;
}
