import { dict, Float } from '@brine/common/values/value.ts';
import { labelledNumbers } from '../../host/processes.ts';
import { readSystemFile } from '../../host/system-file.ts';
import type { OpenSource } from '../source.ts';
import { percentOf } from './percent.ts';

export const open: OpenSource<'memusage'> = ({ percent }) => ({
  samples: true,
  async poll() {
    const memory = labelledNumbers(readSystemFile('/proc/meminfo'));
    const [total = 0] = memory.get('MemTotal') ?? [];
    const [available = 0] = memory.get('MemAvailable') ?? [];
    const usage = percentOf(total - available, total);
    return usage >= percent ? [dict({ memusage: new Float(usage) })] : [];
  },
});
