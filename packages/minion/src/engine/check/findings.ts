import { masked } from '@brine/common/log/secrets.ts';
import {
  SEVERITIES,
  type CheckReport,
  type Finding,
  type Severity,
} from '@brine/common/output/findings.ts';
import { compareText } from '@brine/common/values/compare.ts';
import type { Problem } from '../problem.ts';

/** Render errors arrive as text, which names the place first. */
const PLACE = /((?:salt:\/\/|\/)[^\s:()']+):(\d+)(: )?/;

function findingOf({ message, place }: Problem): Finding {
  if (place) return { file: place.file, line: place.line ?? null, message };
  const [whole, file, line, leads] = PLACE.exec(message) ?? [];
  if (whole === undefined || file === undefined) return { file: null, line: null, message };
  return { file, line: Number(line), message: leads ? message.replace(whole, '') : message };
}

const byPlace = (a: Finding, b: Finding): number =>
  compareText(a.file ?? '', b.file ?? '') || (a.line ?? 0) - (b.line ?? 0);

/** What a check has found so far, each thing once. */
export class Findings {
  states = 0;
  readonly #found = new Map<string, { severity: Severity; finding: Finding }>();

  add(severity: Severity, problem: Problem): void {
    const finding = findingOf({ ...problem, message: masked(problem.message) });
    const key = JSON.stringify(finding);
    if (this.#found.get(key)?.severity !== 'errors') this.#found.set(key, { severity, finding });
  }

  report(): CheckReport {
    const all = [...this.#found.values()];
    const [errors = [], warnings = [], unchecked = []] = SEVERITIES.map((wanted) =>
      all.flatMap(({ severity, finding }) => (severity === wanted ? finding : [])).sort(byPlace),
    );
    return { errors, warnings, unchecked, states: this.states };
  }
}
