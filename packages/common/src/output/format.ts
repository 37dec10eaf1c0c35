import { dumpJson } from '../json/dump.ts';
import { printable, printableJson } from '../text/printable.ts';
import { repr, str } from '../values/repr.ts';
import { Dict, type Value } from '../values/value.ts';
import { linesOf, nestedLines } from './nested.ts';
import type { Style } from './style.ts';

export const FORMATS = [
  'nested',
  'highstate',
  'findings',
  'drift',
  'json',
  'yaml',
  'txt',
  'raw',
  'pprint',
  'table',
  'profile',
  'newline_values_only',
  'quiet',
] as const;
export type Format = (typeof FORMATS)[number];

const joined = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');

function asJson(data: Value, { indent = 4 }: Style): string {
  if (indent === 'pretty') return dumpJson(data, { indent: 4, sortKeys: true });
  return dumpJson(data, indent < 0 ? {} : { indent });
}

async function asYaml(data: Value, { indent }: Style): Promise<string> {
  const { dumpYaml } = await import('../yaml/dump.ts');
  const spaces = typeof indent === 'number' ? indent : 2;
  const layout = spaces < 0 ? { flowStyle: true } : { flowStyle: false, indent: spaces };
  const text = dumpYaml(data, layout);
  // YAML counts the codes that reverse a line's direction as printable.
  return printable(text) === text ? text : dumpYaml(data, { ...layout, allowUnicode: false });
}

function asText(data: Value): string[] {
  if (!(data instanceof Dict)) return [str(data)];
  return [...data].flatMap(([key, item]) =>
    linesOf(str(item)).map((line) => `${str(key)}: ${line}`),
  );
}

function valuesOnly(data: Value): string[] {
  const items = data instanceof Dict ? [...data.values()] : [data];
  return items.flatMap((item) => (Array.isArray(item) ? item : [item])).map(str);
}

/** A runner's one report, or one for each minion. */
async function asFindings(data: Value, { paint }: Style): Promise<string[]> {
  const { findingLines } = await import('./findings.ts');
  const ofMinion = ([id, report]: [Value, Value]): string[] => {
    const lines = findingLines(report, paint)?.map((line) => `  ${line}`);
    return lines
      ? [`${paint('cyan', printable(str(id)))}:`, ...lines]
      : nestedLines(new Dict([[id, report]]), { paint });
  };
  return (
    findingLines(data, paint) ??
    (data instanceof Dict ? [...data].flatMap(ofMinion) : nestedLines(data, { paint }))
  );
}

/** The text of `data`, which is a mapping from minion to value unless a runner gave it. */
export async function formatOutput(
  format: Format,
  data: Value,
  style: Style,
  failed = false,
): Promise<string> {
  if (format === 'quiet') return '';
  if (format === 'json') return `${printableJson(asJson(data, style))}\n`;
  if (format === 'yaml') return asYaml(data, style);
  if (format === 'raw') return `${repr(data)}\n`;
  if (format === 'pprint') return `${(await import('../values/pretty.ts')).pretty(data)}\n`;
  if (format === 'table') return joined((await import('./table.ts')).asTables(data, style));
  if (format === 'profile') return joined((await import('./table.ts')).asProfiles(data, style));
  if (format === 'txt') return printable(joined(asText(data)));
  if (format === 'newline_values_only') return printable(joined(valuesOnly(data)));
  if (format === 'highstate' && data instanceof Dict) {
    const { highstateLines, orchestrated } = await import('./highstate/index.ts');
    const runs = orchestrated(data) ?? data;
    return joined([...runs].flatMap(([id, run]) => highstateLines(str(id), run, style)));
  }
  if (format === 'findings') return joined(await asFindings(data, style));
  const drift = format === 'drift' && (await import('./drift.ts')).driftLines(data, style.paint);
  return joined(drift || nestedLines(data, { paint: style.paint, failed }));
}
