// What a module's documentation lacks, and where its example does not fit its declarations.
import { split } from 'shlex';
import { parseCall, type Call } from '@brine/common/cli/arguments.ts';
import { messageOf } from '@brine/common/errors/error.ts';
import { bindArguments } from '@brine/common/registry/bind-arguments.ts';
import { parametersOf } from '@brine/common/registry/describe.ts';
import { str } from '@brine/common/values/repr.ts';
import { list, mapping } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import { loadYamlDocument } from '@brine/common/yaml/load.ts';
import { KINDS, type Module } from './kinds.ts';

/** The arguments of every state that an example may use. The engine takes them. */
const FOR_THE_ENGINE =
  /^(require|watch|listen|onchanges|onfail|onlyif|unless|creates|order)(_in)?$/;

const isSentence = (text = ''): boolean => /^[^a-z\s].*\.$/.test(text);

function callsInSls(text: string): Call[] {
  return [...mapping.parse(loadYamlDocument(text, 'the example').value)].flatMap(([id, states]) =>
    Array.from(mapping.parse(states), ([fun, items]) => {
      const given = list.parse(items).flatMap((item) => [...mapping.parse(item)]);
      const own = given.filter(([key]) => !FOR_THE_ENGINE.test(str(key)));
      return { fun: str(fun), args: [], kwargs: new Dict([['name', id], ...own]) };
    }),
  );
}

function callsInCommands(text: string): Call[] {
  const lines = text.split('\n').filter((line) => /^[^#]/.test(line));
  return lines.map((line) => {
    const [program, ...words] = split(line);
    const [fun = '', ...rest] = program === 'brine' ? words.slice(1) : words;
    return parseCall(fun, rest);
  });
}

function faultsOfExample({ kind, definitions }: Module, example: string): string[] {
  try {
    const calls = kind === 'states' ? callsInSls(example) : callsInCommands(example);
    if (!calls.some(({ fun }) => definitions.has(fun))) return ['it does not use the module'];
    return calls.flatMap(({ fun, args, kwargs }) => {
      const definition = KINDS[kind].peek(fun);
      if (!definition) return `there is no ${fun}`;
      const { unknown, ineffective } = bindArguments(definition.args, args, kwargs);
      return [...unknown, ...ineffective].map((key) => `${fun} has no use for ${key}`);
    });
  } catch (error) {
    return [messageOf(error)];
  }
}

export function faultsOf(module: Module): string[] {
  const { kind, name, doc, definitions } = module;
  const faults = doc
    ? faultsOfExample(module, doc.example).map((fault) => `${name}: the example: ${fault}`)
    : [`${name}: export a moduleDoc`];
  for (const [dotted, definition] of definitions) {
    if (!isSentence(definition.summary)) faults.push(`${dotted}: the summary is no sentence`);
    for (const { name: key, type, meaning } of parametersOf(definition).taken) {
      if (!isSentence(meaning)) faults.push(`${dotted}: ${key} needs a sentence, by .describe()`);
      if (!type) faults.push(`${dotted}: ${key} needs its type named, by takes()`);
    }
  }
  return faults.map((fault) => `${kind}/${fault}`);
}
