import { BrineError } from '../../errors/error.ts';
import { asDict } from '../../python/expect.ts';
import { checkExtent, show } from '../../python/show.ts';
import { unicodePattern } from '../../python/text.ts';
import { Dict, type Value } from '../../values/value.ts';

const ENTITIES: Readonly<Record<string, string>> = {
  '&': 'amp',
  '<': 'lt',
  '>': 'gt',
  '"': 'quot',
};

const escaped = (value: Value): string =>
  show(value).replace(/[&<>"]/g, (mark) => `&${ENTITIES[mark]};`);
const isNested = (value: Value): boolean => value instanceof Dict || Array.isArray(value);

function nameOf(key: Value): string {
  const name = show(key);
  if (!unicodePattern('^[\\p{L}_:][\\p{L}\\p{N}_:.-]*$').test(name))
    throw new BrineError(`'${name}' is not a name in XML`);
  return name;
}

/** A list repeats its element. In a mapping, scalars are attributes and the rest are children. */
function elements(key: Value, value: Value, margin: string): string {
  if (Array.isArray(value)) return value.map((item) => elements(key, item, margin)).join('');
  const name = nameOf(key);
  if (!(value instanceof Dict)) {
    return value === ''
      ? `${margin}<${name}/>\n`
      : `${margin}<${name}>${escaped(value)}</${name}>\n`;
  }
  let [attributes, children] = ['', ''];
  for (const [field, item] of value) {
    if (isNested(item)) children += elements(field, item, `${margin} `);
    else attributes += ` ${nameOf(field)}="${escaped(item)}"`;
  }
  const start = `${margin}<${name}${attributes}`;
  return children === '' ? `${start}/>\n` : `${start}>\n${children}${margin}</${name}>\n`;
}

export function toXml(value: Value): string {
  const [root, ...others] = asDict(checkExtent(value));
  if (!root || others.length > 0)
    throw new BrineError('XML needs a mapping with one key, for its root');
  return `<?xml version="1.0" ?>\n${elements(...root, '')}`;
}
