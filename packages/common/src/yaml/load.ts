import { EVENT_ID } from 'js-yaml';
import type { Dict, Value } from '../values/value.ts';
import { Constructor, type LoadOptions } from './construct.ts';
import { EventStream } from './events.ts';
import { KeyEvents } from './key-events.ts';

export interface YamlDocument {
  readonly value: Value;
  /** The line of a key of a mapping within `value`. */
  lineOf(mapping: Dict, key: Value): number | undefined;
  /** A key's scalar value as it was typed, less any quotes: `007` where the value is 7. */
  typedText(mapping: Dict, key: Value): string | undefined;
}

/** One YAML document, as Salt reads it. An empty one is null. Aliases share their anchor's value. */
export function loadYaml(text: string, label: string, options: LoadOptions = {}): Value {
  return new Constructor(new EventStream(text, label), options).document();
}

/** `loadYaml`, keeping where each key was written. */
export function loadYamlDocument(
  text: string,
  label: string,
  options: LoadOptions = {},
): YamlDocument {
  const stream = new EventStream(text, label);
  const keyEvents = new KeyEvents();
  return {
    value: new Constructor(stream, options, keyEvents).document(),
    lineOf(mapping, key) {
      const at = keyEvents.find(mapping, key);
      return typeof at === 'number' ? stream.lines.lineAt(stream.offsetOf(at)) : undefined;
    },
    typedText(mapping, key) {
      const at = keyEvents.find(mapping, key);
      const event = typeof at === 'number' ? stream.events[at + 1] : undefined;
      return event?.type === EVENT_ID.SCALAR ? stream.textOf(event) : undefined;
    },
  };
}
