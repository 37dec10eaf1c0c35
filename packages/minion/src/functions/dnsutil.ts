import { BrineError } from '@brine/common/errors/error.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { strftime } from '@brine/common/template/salt/date-filters.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { truthy } from '@brine/common/values/value.ts';
import { invoke } from '../define/call.ts';
import { defineFunction } from '../define/define-function.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Serial numbers for DNS zone files, kept in a grain of the minion.',
  example: 'brine-call dnsutil.serial example.com update=True',
};

export const serial = defineFunction({
  summary:
    "A zone's serial number, as `YYYYMMDDNN`. It is the stored one, or today's first if none is stored.",
  args: {
    zone: scalarText
      .default('')
      .describe(
        'The zone, whose number is stored in the grain `dnsserial_ZONE`. Without one, the grain is `dnsserial`.',
      ),
    update: flag
      .default(false)
      .describe(
        "Stores and returns the next number: today's first, or the stored one plus 1 if that is higher.",
      ),
  },
  effect: 'changes-host',
  async run({ zone, update }, context) {
    const grain = zone ? `dnsserial_${zone}` : 'dnsserial';
    const today = strftime(Date.now() / 1000, '%Y%m%d01');
    const stored = (await context.grains.current()).get(grain) ?? null;
    if (!update) return truthy(stored) ? stored : today;
    const last = truthy(stored) ? str(stored) : '0';
    if (!/^\d+$/.test(last)) throw new BrineError(`the grain ${grain} is not a serial number`);
    const next = BigInt(last) < BigInt(today) ? today : String(BigInt(last) + 1n);
    await invoke(context, 'grains.setval', [grain, next]);
    return next;
  },
});
