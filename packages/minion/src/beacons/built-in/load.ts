import { loadavg } from 'node:os';
import { Dict, Float } from '@brine/common/values/value.ts';
import type { OpenSource } from '../source.ts';

const SPANS = ['1m', '5m', '15m'] as const;

export const open: OpenSource<'load'> = ({ averages, onchangeonly, emitatstartup }) => {
  /** For each span: -1 below its bounds, 0 within them, and 1 above. */
  let last: number[] | undefined;
  return {
    samples: true,
    async poll() {
      const loads = loadavg();
      const sides = SPANS.map((span, at) => {
        const [load = 0, [low, high] = [-Infinity, Infinity]] = [loads[at], averages[span]];
        return load > high ? 1 : load < low ? -1 : 0;
      });
      const before = onchangeonly ? (last ?? (emitatstartup ? [] : sides)) : [];
      last = sides;
      if (!sides.some((side, at) => side !== 0 && side !== before[at])) return [];
      return [new Dict(SPANS.map((span, at) => [span, new Float(loads[at] ?? 0)]))];
    },
  };
};
