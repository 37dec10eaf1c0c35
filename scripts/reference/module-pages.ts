import { parametersOf, type Described, type Parameter } from '@brine/common/registry/describe.ts';
import type { Kind, Module } from './kinds.ts';
import { bullets, code, codes, fenced, page, table } from './markdown.ts';

/** An argument that this many entries of a page have alike is described once, at the page's end. */
const SHARED_BY = 3;
/** An entry with fewer of those describes them itself. */
const WORTH_SHARING = 6;

const INDEXES: Record<Kind, readonly [title: string, introduction: string]> = {
  functions: [
    'Execution functions',
    "A function does one thing on a minion, at once. Run it with `brine TARGET MODULE.FUNCTION` or `brine-call MODULE.FUNCTION`, or from a template as `salt['MODULE.FUNCTION']()`. `brine-call sys.doc NAME` prints its entry.",
  ],
  states: [
    'States',
    "A state says how something on a host should be, and changes it only if it is not. Every state also takes the [requisites, guards and other common arguments](../states.md), and its `name` is its ID unless it is given. `brine-call sys.state_doc NAME` prints a state's entry.",
  ],
  runners: [
    'Runners',
    'A runner is a function that runs on the master. Run it with `brine-run MODULE.FUNCTION`. `brine-run -d NAME` prints its entry.',
  ],
};

const HOW_TO_READ = `Arguments are listed in their positional order. A default of \`None\` means that the argument is not given.
Some of Salt's arguments are listed as having no effect: these cannot change the result, and draw a warning.
Others are listed as not supported, and are an error.`;

function row({ name, type = '', default: standard, meaning = '' }: Parameter): string[] {
  const absent = name.startsWith('*') ? '' : 'required';
  return [code(name), type, standard === undefined ? absent : code(standard), meaning];
}

const argumentTable = (parameters: readonly Parameter[]): string =>
  parameters.length > 0
    ? table(['Argument', 'Type', 'Default', 'Meaning'], parameters.map(row))
    : '';

const keyOf = (parameter: Parameter): string => row(parameter).join('\n');

/** The optional arguments that many entries have, each under a name of its own. */
function sharedBy(definitions: Iterable<Described>): Set<string> {
  const all = [...new Set(definitions)].flatMap((each) => parametersOf(each).taken);
  const count = (parameter: Parameter): number =>
    all.filter((other) => keyOf(other) === keyOf(parameter)).length;
  const frequent = all.filter((each) => each.default !== undefined && count(each) >= SHARED_BY);
  const byName = new Map(
    frequent.sort((a, b) => count(a) - count(b)).map((each) => [each.name, each]),
  );
  return new Set(Array.from(byName.values(), keyOf));
}

const anchorOf = (dotted: string): string => dotted.replace('.', '').toLowerCase();

const unlikeSalt = (differences: readonly string[] = []): string =>
  differences.length > 0 ? `Unlike Salt:\n\n${bullets(differences)}` : '';

export function modulePage({ kind, name, doc, definitions }: Module): string {
  const sharedKeys = sharedBy(definitions.values());
  const shared = new Map<string, Parameter>();
  const namesOf = (definition: Described): string[] =>
    [...definitions].filter(([, each]) => each === definition).map(([dotted]) => dotted);

  function entry(dotted: string, definition: Described): string[] {
    const names = namesOf(definition).sort((a, b) => a.length - b.length);
    const main = names.find((each) => doc?.example.split(/[\s:]/).includes(each)) ?? names[0];
    if (main && main !== dotted)
      return [`## ${dotted}`, `Another name for [${code(main)}](#${anchorOf(main)}).`];
    const aliases = names.filter((other) => other !== dotted);
    const { taken, ineffective, refused } = parametersOf(definition);
    const alike = taken.filter((each) => sharedKeys.has(keyOf(each)));
    const elsewhere = alike.length >= WORTH_SHARING ? alike : [];
    for (const each of elsewhere) shared.set(each.name, each);
    const order = codes(taken.map((each) => each.name));
    return [
      `## ${dotted}`,
      aliases.length > 0
        ? `${definition.summary} Also named ${codes(aliases)}.`
        : definition.summary,
      argumentTable(taken.filter((each) => !elsewhere.includes(each))),
      elsewhere.length > 0
        ? `With the [shared arguments](#shared-arguments), it takes ${order}.`
        : '',
      ineffective.length > 0 ? `No effect: ${codes(ineffective)}.` : '',
      refused.length > 0 ? `Not supported: ${codes(refused)}.` : '',
      unlikeSalt(definition.differences),
    ];
  }

  const entries = [...definitions].flatMap(([dotted, definition]) => entry(dotted, definition));
  const contents = Array.from(
    definitions.keys(),
    (dotted) => `[${dotted.slice(name.length + 1)}](#${anchorOf(dotted)})`,
  );
  return page(
    `# The ${code(name)} ${kind}`,
    doc?.summary,
    doc && fenced(kind === 'states' ? 'yaml' : 'sh', doc.example),
    doc?.guide && `The manual has [more on these](../../${doc.guide}).`,
    unlikeSalt(doc?.differences),
    `On this page: ${contents.join(', ')}. See also [all ${kind}](../${kind}.md).`,
    ...entries,
    shared.size > 0 && `## Shared arguments\n\n${argumentTable([...shared.values()])}`,
  );
}

export function indexPage(kind: Kind, modules: readonly Module[]): string {
  const [title, introduction] = INDEXES[kind];
  const rows = modules.map(({ name, doc }) => [
    `[${name}](${kind}/${name}.md)`,
    doc?.summary ?? '',
  ]);
  return page(`# ${title}`, introduction, HOW_TO_READ, table(['Module', 'For'], rows));
}
