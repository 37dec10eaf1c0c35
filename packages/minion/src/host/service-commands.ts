// Spots a plain `systemctl restart x`. This guards against mistakes, not against malice.
import { basename } from 'node:path';

/** What may stand before a program: shell keywords, wrappers, their options and variables. */
const LEAD_IN =
  /^(if|then|elif|else|do|while|until|[!{]|exec|env|sudo|nohup|timeout|(ba|da)?sh|-.*|\d+[smh]?)$/;

/** Options of `systemctl` whose value is the next word. */
const TAKES_VALUE = /^-([HMPnopst]|-(host|machine|property|lines|output|root|signal|state|type))$/;

const QUERY = /^(status|cat|help|show(-environment)?|(is|list|get)-.*)$/;

function changeIn(words: readonly string[]): string | undefined {
  const at = words.findIndex((word) => !/^\w+=/.test(word) && !LEAD_IN.test(basename(word)));
  const program = basename(words[at] ?? '');
  if (program !== 'systemctl' && program !== 'service') return undefined;
  const operands = words.filter(
    (word, i) => i > at && !word.startsWith('-') && !TAKES_VALUE.test(words[i - 1] ?? ''),
  );
  const verb = operands[program === 'service' ? 1 : 0];
  return verb === undefined || QUERY.test(verb) ? undefined : `${program} ${verb}`;
}

/** The first `systemctl` or `service` call that changes something, as in `systemctl stop`. */
export function serviceChangeIn(command: readonly string[]): string | undefined {
  return command
    .join(' ')
    .replaceAll(/['"]|\d*[<>]+&?\s*[^\s;&|)]*/g, '')
    .split(/[;&|()`\n]/)
    .map((simple) => changeIn(simple.match(/\S+/g) ?? []))
    .find((change) => change !== undefined);
}
