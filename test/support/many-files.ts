// Trees of many files, for a minion called `far` whose way to the master leads through a relay.
import { randomBytes } from 'node:crypto';
import type { Fleet } from './fleet.ts';
import type { Relay } from './relay.ts';

export const FILE_BYTES = 8192;

const filler = () => `# ${randomBytes(FILE_BYTES / 2).toString('hex')}\n`;
const managed = (name: string, more = '') =>
  `@ROOT@/out/${name}: {file.managed: [source: 'salt://${name}', makedirs: True${more}]}\n`;

/** The ways in which a tree has many files. Each gives a folder's files, from its name and theirs. */
export const KINDS: Record<string, (sls: string, names: string[]) => Record<string, string>> = {
  'file.managed': (sls, names) => ({
    'init.sls': names.map((name) => managed(`${sls}/${name}`)).join(''),
    ...Object.fromEntries(names.map((name) => [name, filler()])),
  }),
  'templates with imports': (sls, names) => ({
    'init.sls': names.map((name) => managed(`${sls}/${name}`, ', template: jinja')).join(''),
    ...Object.fromEntries(
      names.flatMap((name) => [
        [name, `{% from '${sls}/${name}.jinja' import word %}{{ word }}\n${filler()}`],
        [`${name}.jinja`, `{% set word = grains.id %}`],
      ]),
    ),
  }),
  'file.recurse': (sls, names) => ({
    'init.sls': `@ROOT@/out/${sls}: {file.recurse: [source: 'salt://${sls}/all']}`,
    ...Object.fromEntries(names.map((name) => [`all/${name}/file`, filler()])),
  }),
  'SLS files': (sls, names) => ({
    'init.sls': `include: [${names.map((name) => `.${name}`).join()}]`,
    ...Object.fromEntries(
      names.map((name) => [`${name}/init.sls`, `${name}: test.nop\n${filler()}`]),
    ),
  }),
};

/** Applies a new tree of `count` files twice, and gives what passed the relay in each run. */
export async function applyTwice(fleet: Fleet, relay: Relay, kind: string, count: number) {
  const sls = `${kind.replace(/\W/g, '')}${count}`;
  const files = KINDS[kind]!(
    sls,
    Array.from({ length: count }, (_, i) => `f${i}`),
  );
  for (const [name, text] of Object.entries(files)) fleet.write({ [`salt/${sls}/${name}`]: text });
  async function apply() {
    const [{ received, roundTrips }, began] = [relay, performance.now()];
    const outcome = await fleet.brine('--static', '--out=json', 'far', 'state.apply', sls);
    if (outcome.code !== 0) throw new Error(outcome.stdout + outcome.stderr);
    const states: { changes: object }[] = Object.values(outcome.json().far);
    return {
      seconds: (performance.now() - began) / 1000,
      received: relay.received - received,
      roundTrips: relay.roundTrips - roundTrips,
      changed: states.filter(({ changes }) => Object.keys(changes).length > 0).length,
    };
  }
  return { first: await apply(), again: await apply() };
}
