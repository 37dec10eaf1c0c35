import { BrineError } from '../../errors/error.ts';
import { didYouMean } from '../../errors/suggest.ts';
import type { CallingFrame } from '../../python/calling-frame.ts';
import { refusal } from '../../python/expect.ts';
import { methodsOf, numberAttribute } from '../../python/methods.ts';
import { BuiltinFunction, PythonObject } from '../../python/object.ts';
import { elementAt, NamedPair } from '../../python/sequences.ts';
import { Undefined } from '../../python/undefined.ts';
import { repr } from '../../values/repr.ts';
import { Dict, Opaque, Tuple, typeName, type Value } from '../../values/value.ts';

// Every look-up ends in a Map or a switch. None reads a JavaScript property by a template's name.

/** An attribute proper: a method or a field, never an item. */
export function ownAttribute(target: Value, name: string): Value | undefined {
  if (target instanceof Undefined) throw target.error();
  const method = methodsOf(target)?.get(name);
  if (method) return new BuiltinFunction(name, target, method);
  if (target instanceof PythonObject || target instanceof NamedPair) return target.attribute(name);
  return numberAttribute(target, name);
}

function isHashable(key: Value): boolean {
  if (key instanceof Undefined && key.isStrict) throw key.error();
  if (key instanceof Tuple) return key.every(isHashable);
  return !(Array.isArray(key) || key instanceof Dict || key instanceof Opaque);
}

function ownItem(target: Value, key: Value): Value | undefined {
  if (target instanceof Dict) return isHashable(key) ? target.get(key) : undefined;
  if (target instanceof Undefined) throw target.error();
  if (target instanceof PythonObject) return target.item?.(key);
  const isIndex = typeof key === 'number' || typeof key === 'boolean';
  return isIndex ? elementAt(target, Number(key)) : undefined;
}

/** The variable or key written just before position `at`, such as `site` in `site.port`. */
function ownerBefore(frame: CallingFrame, at: number | undefined): string | undefined {
  const before = at === undefined ? '' : frame.source.text.slice(Math.max(0, at - 80), at);
  return /(?<![\w.)\]])([A-Za-z_][\w.]*|[A-Za-z_][\w.]*(?:\[[^[\]]*\][\w.]*)+)[.[]$/.exec(
    before,
  )?.[1];
}

function describeLack(
  target: Value,
  key: Value,
  owner: string | undefined,
): [string, Iterable<Value>] {
  if (target instanceof Dict) return [`a key of ${owner ?? 'the mapping'}`, target.keys()];
  const lack = target instanceof PythonObject ? target.lacks?.(key) : undefined;
  if (lack) return [lack.what, lack.known];
  const kind = target === null ? 'None' : `of type ${typeName(target)}`;
  const what = owner ? `in ${owner}, which is ${kind}` : `in a value that is ${kind}`;
  return [what, methodsOf(target)?.keys() ?? []];
}

export function missingMember(
  target: Value,
  key: Value,
  frame: CallingFrame,
  at?: number,
): Undefined {
  return frame.missing(() => {
    if (key instanceof Undefined) return key.error().message;
    const [what, known] = describeLack(target, key, ownerBefore(frame, at));
    const names = Array.from(known).filter((name) => typeof name === 'string');
    return `${repr(key)} is not ${what}${typeof key === 'string' ? didYouMean(key, names) : ''}`;
  }, at);
}

/** `target.name`: an attribute, or else an item. */
export function attribute(target: Value, name: string, frame: CallingFrame, at?: number): Value {
  let found = ownAttribute(target, name);
  if (found === undefined) found = ownItem(target, name);
  return found === undefined ? missingMember(target, name, frame, at) : found;
}

/** `target[key]`: an item, or else an attribute. */
export function item(target: Value, key: Value, frame: CallingFrame, at?: number): Value {
  let found = ownItem(target, key);
  if (found === undefined && typeof key === 'string') found = ownAttribute(target, key);
  return found === undefined ? missingMember(target, key, frame, at) : found;
}

export function call(
  callee: Value,
  args: Value[],
  kwargs: Dict | undefined,
  frame: CallingFrame,
  at: number,
): Value | Promise<Value> {
  if (callee instanceof PythonObject && callee.call) return callee.call(args, kwargs, frame, at);
  throw refusal(`'${typeName(callee)}' object is not callable`, callee);
}

export function callMethod(
  target: Value,
  name: string,
  args: Value[],
  kwargs: Dict | undefined,
  frame: CallingFrame,
  at: number,
): Value | Promise<Value> {
  const method = methodsOf(target)?.get(name);
  if (method) return method(target, args, kwargs, frame, at);
  return call(attribute(target, name, frame, at), args, kwargs, frame, at);
}

/** The keywords of a call, with those of its `**mapping`. */
export function withKeywords(kwargs: Dict, mapping: Value): Dict {
  if (!(mapping instanceof Dict)) {
    throw refusal(`** needs a mapping, not ${typeName(mapping)}`, mapping);
  }
  for (const [key, value] of mapping) {
    if (typeof key !== 'string') throw new BrineError(`the keyword ${repr(key)} is not text`);
    if (kwargs.has(key)) throw new BrineError(`the argument '${key}' is given twice`);
    kwargs.set(key, value);
  }
  return kwargs;
}
