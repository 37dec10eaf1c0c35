import { availableParallelism, cpus, loadavg, release, totalmem } from 'node:os';
import { difference } from './answers.ts';
import { LOCAL_PING, type Figure } from './measure.ts';

const NODE_AIM = 2.5;

const digits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });
const times = (ratio: number): string => `${digits.format(ratio)}×`;

export const amount = ({ value, unit }: Pick<Figure, 'value' | 'unit'>): string =>
  `${digits.format(value)} ${unit}`;

export function hardware(): string {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GB`;
  const software = `Linux ${release()}, Node ${process.versions.node}`;
  const load = `load ${loadavg()[0]?.toFixed(1)} before the run`;
  return `${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory}, ${software}, ${load}`;
}

/** In Markdown, to be pasted into the docs. */
function table([head = [], ...rows]: string[][]): string {
  const widths = head.map((_, i) => Math.max(...[head, ...rows].map((row) => row[i]?.length ?? 0)));
  const line = (row: string[]): string =>
    `| ${widths.map((width, i) => (row[i] ?? '').padEnd(width)).join(' | ')} |`;
  return [head, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}

export interface Comparison {
  readonly text: string;
  readonly disagreements: string[];
  readonly missed: number;
}

export const alone = (figures: readonly Figure[]): Comparison => ({
  text: table([['Work', 'Brine'], ...figures.map((figure) => [figure.work, amount(figure)])]),
  disagreements: [],
  missed: 0,
});

/** Both sides did the same work, in the same order. */
export function beside(brine: readonly Figure[], salt: readonly Figure[]): Comparison {
  const rows = [['Work', 'Salt', 'Brine', 'Better by', 'Target']];
  const disagreements: string[] = [];
  let missed = 0;
  for (const [i, ours] of brine.entries()) {
    const theirs = salt[i]!;
    const { work, target } = ours;
    const ratio = theirs.value / ours.value;
    const holds = ratio >= (target ?? 0);
    const verdict = target ? `${times(target)}: ${holds ? 'holds' : 'MISSED'}` : '';
    rows.push([work, amount(theirs), amount(ours), times(ratio), verdict]);
    if (!holds) missed += 1;
    const found = difference(ours.answer, theirs.answer);
    if (found) disagreements.push(`Brine and Salt disagree on ${work}: ${found}`);
  }
  return { text: table(rows), disagreements, missed };
}

export function besideNode(figures: readonly Figure[], node: number): string {
  const ratio = (figures.find(({ work }) => work === LOCAL_PING)?.value ?? NaN) / node;
  const bare = `node -e 0 (${amount({ value: node, unit: 's' })})`;
  const verdict = `the aim of ${times(NODE_AIM)} ${ratio <= NODE_AIM ? 'holds' : 'is MISSED'}`;
  return `brine-call ${LOCAL_PING} takes ${times(ratio)} as long as ${bare}: ${verdict}.`;
}
