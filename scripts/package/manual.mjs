// A program's man page, from what its `--help` prints.
import { PROGRAMS } from '../programs.mjs';

const ESCAPES = { '\\': '\\e', '-': '\\-', "'": '\\(aq', '`': '\\(ga', '"': '\\(dq', '…': '...' };

/** `\&` keeps a line that begins with a full stop from being a request. */
const roff = (text) => text.replace(/[\\'`"…-]/g, (sign) => ESCAPES[sign]).replace(/^\./gm, '\\&.');

const unwrapped = (text) => text.trim().replace(/\s+/g, ' ');

function options(block) {
  // An option starts two columns in, and the further lines of its text are indented more.
  return block
    .split(/^ {2}(?=-)/m)
    .slice(1)
    .flatMap((entry) => {
      const [flags, ...text] = entry.split(/ {2,}/);
      const marked = roff(flags).replace(/<(.+)>/, (_, value) => `\\fI${value.toUpperCase()}`);
      return ['.TP', `\\fB${marked}\\fR`, roff(unwrapped(text.join(' ')))];
    });
}

function files(name) {
  const role = ['brine-call', 'brine-minion'].includes(name) ? 'minion' : 'master';
  return [
    [
      `/etc/brine/${role}, /etc/brine/${role}.d/*.conf`,
      'The config. The first lists the settings.',
    ],
    [`/var/lib/brine/${role}`, `The ${role}'s keys and data.`],
    [
      '/usr/share/doc/brine',
      'The manual, which begins at README.md. The tarball has it in its own share/doc.',
    ],
  ].flatMap(([path, text]) => ['.TP', `.I ${roff(path)}`, roff(text)]);
}

export function manPage(name, help, { version, date }) {
  const [usage, summary, ...blocks] = help.trim().split('\n\n');
  const listed = blocks.filter((block) => block.startsWith('Options:'));
  const examples = blocks.filter((block) => /^Examples?:/.test(block));
  const remarks = blocks.filter((block) => ![...listed, ...examples].includes(block));
  if (listed.length === 0) throw new Error(`the help of ${name} lists no options`);
  const commands = examples.flatMap((block) => block.split('\n').slice(1).map(unwrapped).map(roff));
  const others = PROGRAMS.filter((other) => other !== name);
  const sections = {
    NAME: [`${name} \\- ${roff(unwrapped(summary).replace(/\.$/, ''))}`],
    SYNOPSIS: [roff(usage.replace('Usage: ', ''))],
    DESCRIPTION: [summary, ...remarks].map(unwrapped).map(roff),
    OPTIONS: listed.flatMap(options),
    ...(commands.length > 0 && { EXAMPLES: ['.nf', ...commands, '.fi'] }),
    FILES: files(name),
    'SEE ALSO': [others.map((other) => `.BR ${roff(other)} (1)`).join(',\n')],
  };
  const title = `.TH ${name.toUpperCase()} 1 ${date.toISOString().slice(0, 10)} "Brine ${version}" "Brine manual"`;
  const body = Object.entries(sections).flatMap(([heading, lines]) => [`.SH ${heading}`, ...lines]);
  return `${[title, '.nh', '.ad l', ...body].join('\n')}\n`;
}
