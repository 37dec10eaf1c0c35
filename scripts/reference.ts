// Writes docs/reference/ from the declarations. With --check it fails if that would change it.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { unlessMissing } from '@brine/common/errors/error.ts';
import { parametersOf, type Described } from '@brine/common/registry/describe.ts';
import { builtInRunners } from '@brine/master/runners/built-in.ts';
import { builtInFunctions } from '@brine/minion/functions/built-in.ts';
import { builtInStates } from '@brine/minion/states/built-in.ts';

const FOLDER = 'docs/reference';
const NOTE = `Generated from the declarations by \`npm run reference\`. Arguments are in their positional order.
Of Salt's other arguments, one with no effect draws a warning, and one that is not supported is an error.`;

const codes = (names: string[]): string => names.map((name) => `\`${name}\``).join(', ');

function entry(name: string, definition: Described): string {
  const { taken, ineffective, refused } = parametersOf(definition);
  return [
    `- **\`${name}\`**: ${definition.summary}`,
    ...(taken.length > 0 ? [`  - Arguments: ${codes(taken)}`] : []),
    ...(ineffective.length > 0 ? [`  - No effect: ${codes(ineffective)}`] : []),
    ...(refused.length > 0 ? [`  - Not supported: ${codes(refused)}`] : []),
  ].join('\n');
}

function page(title: string, definitions: ReadonlyMap<string, Described>): string {
  const modules = new Map<string, string[]>();
  for (const [name, definition] of [...definitions].sort(([a], [b]) => (a < b ? -1 : 1))) {
    const module = name.slice(0, name.indexOf('.'));
    modules.set(module, [...(modules.get(module) ?? []), entry(name, definition)]);
  }
  const contents = Array.from(modules.keys(), (module) => `[${module}](#${module})`).join(', ');
  const sections = Array.from(
    modules,
    ([module, entries]) => `## ${module}\n\n${entries.join('\n')}`,
  );
  return `${[`# ${title}`, NOTE, contents, ...sections].join('\n\n')}\n`;
}

async function main(): Promise<void> {
  const pages = {
    functions: page('Execution functions', await builtInFunctions.all()),
    states: page('States', await builtInStates.all()),
    runners: page('Runners', await builtInRunners.all()),
  };
  mkdirSync(FOLDER, { recursive: true });
  for (const [name, text] of Object.entries(pages)) {
    const path = `${FOLDER}/${name}.md`;
    if (!process.argv.includes('--check')) writeFileSync(path, text);
    else if (unlessMissing(() => readFileSync(path, 'utf8')) !== text) {
      console.error(`${path} is stale: run 'npm run reference'`);
      process.exitCode = 1;
    }
  }
}

void main();
