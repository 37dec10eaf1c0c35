import { existsSync } from 'node:fs';
import { equals } from '@brine/common/values/compare.ts';
import { dict, truthy, type Dict, type Value } from '@brine/common/values/value.ts';
import { invoke } from '../../define/call.ts';
import type { OpenSource } from '../source.ts';

export const open: OpenSource<'service'> = ({ services }, context) => {
  const last = new Map<string, Value>();
  /** When the last change of a service is to be told. */
  const dueAt = new Map<string, number>();

  async function poll(): Promise<Dict[]> {
    // All are read first, so that a failure cannot swallow a change that was already noted.
    const states: Value[] = [];
    for (const [name] of services)
      states.push((await invoke(context, 'service.status', [name])).value);
    const now = performance.now();
    return services.flatMap(([name, options], at) => {
      const { onchangeonly, emitatstartup, delay, uncleanshutdown: file } = options;
      const running = states[at] ?? null;
      if (onchangeonly) {
        const before = last.get(name);
        last.set(name, running);
        if (before === undefined ? emitatstartup : !equals(before, running))
          dueAt.set(name, now + delay * 1000);
        if (now < (dueAt.get(name) ?? Infinity)) return [];
        dueAt.delete(name);
      }
      const uncleanshutdown = file && !truthy(running) ? existsSync(file) : undefined;
      return dict({ [name]: dict({ running, uncleanshutdown }), service_name: name, tag: name });
    });
  }
  return { poll, samples: true };
};
