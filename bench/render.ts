// Renders generated SLS files of two sizes to data: the first time, after an edit, and unchanged.
import { render } from '../packages/common/src/render/render.ts';
import { renderTemplate } from '../packages/common/src/template/render-template.ts';
import { templateScope } from '../test/support/template-scope.ts';
import { cpuMs } from './timing.ts';

const HEAD = `{% set site = {'root': '/srv', 'owner': 'www', 'ports': [80, 443]} %}
{% macro mode(secret) %}{{ '0600' if secret else '0644' }}{% endmacro %}
`;

const state = (n: number): string => `{% set name = 'app-%d' % ${n} %}
{{ name }}:
  file.managed:
    - name: {{ site.root }}/{{ name | replace('-', '_') }}.conf
    - user: {{ site.get('owner', 'root') }}
    - mode: '{{ mode(${n} is even) }}'
    - context:
{%- for port in site.ports %}
        port{{ loop.index }}: {{ port + ${n} }}
{%- endfor %}
`;

function slsOf(bytes: number): string {
  let text = HEAD;
  for (let n = 0; text.length < bytes; n += 1) text += state(n);
  return text;
}

async function costOf(run: () => Promise<unknown>): Promise<number> {
  const before = cpuMs();
  await run();
  return cpuMs() - before;
}

/** The mean of many, since the best run of a small file is one that left its garbage to the next. */
async function mean(rounds: number, run: (round: number) => Promise<unknown>): Promise<number> {
  await run(rounds);
  const total = await costOf(async () => {
    for (let round = 0; round < rounds; round += 1) await run(round);
  });
  return Math.round(total / rounds);
}

async function main(): Promise<void> {
  const scope = templateScope();
  const first = await costOf(() => render({ label: 'first.sls', text: slsOf(2000) }, scope));
  console.log(`first render in the process, 2 KB: ${first.toFixed(1)} ms of CPU`);
  const rows: Record<string, object> = {};
  for (const kilobytes of [200, 2000]) {
    const source = { label: 'big.sls', text: slsOf(kilobytes * 1000) };
    const rounds = 6000 / kilobytes;
    const edited = (round: number): typeof source => ({
      ...source,
      text: `${source.text}# ${round}\n`,
    });
    // V8 compiles a template's code again at about its seventh run, which is no cost of a render.
    for (let round = 0; round < 8; round += 1) await renderTemplate(source, scope);
    rows[`${kilobytes} KB`] = {
      'edited, to data': await mean(rounds, (round) => render(edited(round), scope)),
      'cached, to data': await mean(rounds, () => render(source, scope)),
      'cached, to text': await mean(rounds, () => renderTemplate(source, scope)),
    };
  }
  console.table(rows);
}

void main();
