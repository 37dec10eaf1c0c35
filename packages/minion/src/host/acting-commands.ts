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

const CONTAINER_OPTION = /^-([Hcfnp]|-(context|namespace|file|host|project-name|kubeconfig))$/;
const CONTAINER_NOUN = /^(compose|config|container|image|network|pod|service|stack|system|volume)$/;
const CONTAINER_QUERY =
  /^(ps|ls|list|get.*|images|inspect|describe|info|logs|exists|diff|view|version)$/;

/** Programs that act through a server or the kernel, unless they have one of these words. */
const LOOKS: readonly [program: RegExp, word: RegExp | undefined][] = [
  [/^(p?kill|killall)$/, /^-[0lL]$/],
  [/^ip6?tables(-legacy|-nft)?$/, /^(-[nvx]*[CLSV][nvx]*|--(check|list.*|version))$/],
  [/^nft$/, /^(list|-c|--check|-v|--version)$/],
  [/^(reboot|shutdown|poweroff|halt|mkfs.*|mke2fs|mkswap)$/, undefined],
];

/** Whether a program other than systemd's is asked to act. */
function acts(program: string, args: readonly string[]): boolean {
  const has = (word?: RegExp): boolean => args.some((each) => word?.test(each));
  if (/^(docker(-compose)?|podman|kubectl)$/.test(program)) {
    const verb = operandsOf(args, CONTAINER_OPTION).find((word) => !CONTAINER_NOUN.test(word));
    return verb !== undefined && !CONTAINER_QUERY.test(verb) && !has(/^--dry-run/);
  }
  if (program === 'ip') {
    // It takes any start of a word. `ip a s` shows addresses, but `ip l s` sets a link.
    const [object = '', verb = 'show'] = operandsOf(args, /^-(f(amily)?|n(etns)?)$/);
    return (
      !/^(sh?o?w?|l(s|i?s?t?)|ge?t?|help)$/.test(verb) || (verb === 's' && object.startsWith('l'))
    );
  }
  if (program === 'curl') {
    const sendsData = has(/^(-[fkiLsSv]*d|--data)/) && !has(/^(-[a-z]*G|--get)$/);
    return (
      sendsData ||
      has(/^((-\w*X)?(POST|PUT|PATCH|DELETE)|-[fkiLsSv]*[FT].*|--(form|json|upload-file))$/)
    );
  }
  return LOOKS.some(([name, word]) => name.test(program) && !has(word));
}

const operandsOf = (args: readonly string[], takesValue: RegExp): string[] =>
  args.filter((word, i) => !word.startsWith('-') && !takesValue.test(args[i - 1] ?? ''));

function changeIn(words: readonly string[]): string | undefined {
  const at = words.findIndex((word) => !/^\w+=/.test(word) && !LEAD_IN.test(basename(word)));
  const [program, args] = [basename(words[at] ?? ''), words.slice(at + 1)];
  if (program !== 'systemctl' && program !== 'service')
    return acts(program, args) ? program : undefined;
  const verb = operandsOf(args, TAKES_VALUE)[program === 'service' ? 1 : 0];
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
