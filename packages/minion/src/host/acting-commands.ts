// Spots a plain `systemctl restart x` or `docker rm x`, whose work a read-only file system does not
// stop. This guards against mistakes, not against malice.
import { basename } from 'node:path';

/** What may stand before a program: shell keywords, wrappers, their options and variables. */
const LEAD_IN =
  /^(if|then|elif|else|do|while|until|[!{]|exec|env|sudo|nohup|timeout|(ba|da)?sh|-.*|\d+[smh]?)$/;

/** Options of `systemctl` whose value is the next word. */
export const TAKES_VALUE =
  /^-([HMPnopst]|-(host|machine|property|lines|output|root|signal|state|type))$/;

export const UNIT_QUERY = /^(status|cat|help|show(-environment)?|(is|list|get)-.*)$/;

const CONTAINER_TOOL = /^(docker(-compose)?|podman|kubectl)$/;

/** Programs that act through a server or the kernel, each with the words that show it only looks. */
const LOOKS: readonly [program: RegExp, word: RegExp | undefined][] = [
  [
    CONTAINER_TOOL,
    /^(ps|ls|list|get|images|inspect|describe|info|logs|exists|diff|config|version|--version|--dry-run.*)$/,
  ],
  [/^(p?kill|killall)$/, /^-[0lL]$/],
  [/^ip6?tables(-legacy|-nft)?$/, /^(-[nvx]*[CLSV][nvx]*|--(check|list.*|version))$/],
  [/^nft$/, /^(list|-c|--check|-v|--version)$/],
  [/^(reboot|shutdown|poweroff|halt|mkfs.*|mke2fs|mkswap)$/, undefined],
];

/** Arguments that make a call an order, whatever else it has: `docker rm logs` is no look at logs. */
const ORDERS: readonly [program: RegExp, args: RegExp][] = [
  [CONTAINER_TOOL, / (rmi?|run|exec|(re)?start|stop|kill|create|delete|up|down|pull|push|prune) /],
  // `ip` takes any start of a word, as in `ip a a` and `ip l s`.
  [
    /^ip$/,
    / (add|del|delete|set|change|replace|flush) |^( -\S+)* (\w+ (ad?|de?|se|ch|rep|fl?)|l\w* s) /,
  ],
  [
    /^curl$/,
    /^(?!.* (-[a-z]*G|--get) ).* ((-[a-zA-Z]*X)?(POST|PUT|PATCH|DELETE)|-[fkiLsSv]*[dFT]\S*|--(data\S*|form|json|upload-file)) /,
  ],
];

function changeIn(words: readonly string[]): string | undefined {
  const at = words.findIndex((word) => !/^\w+=/.test(word) && !LEAD_IN.test(basename(word)));
  const program = basename(words[at] ?? '');
  const has = (word?: RegExp): boolean => words.slice(at + 1).some((each) => word?.test(each));
  if (LOOKS.some(([name, word]) => name.test(program) && !has(word))) return program;
  const line = ` ${words.slice(at + 1).join(' ')} `;
  if (ORDERS.some(([name, args]) => name.test(program) && args.test(line))) return program;
  if (program !== 'systemctl' && program !== 'service') return undefined;
  const operands = words.filter(
    (word, i) => i > at && !word.startsWith('-') && !TAKES_VALUE.test(words[i - 1] ?? ''),
  );
  const verb = operands[program === 'service' ? 1 : 0];
  return verb === undefined || UNIT_QUERY.test(verb) ? undefined : `${program} ${verb}`;
}

/** The first such call that changes something, as in `systemctl stop`. */
export function actionIn(command: readonly string[]): string | undefined {
  return command
    .join(' ')
    .replaceAll(/['"]|\d*[<>]+&?\s*[^\s;&|)]*/g, '')
    .split(/[;&|()`\n]/)
    .map((simple) => changeIn(simple.match(/\S+/g) ?? []))
    .find((change) => change !== undefined);
}
