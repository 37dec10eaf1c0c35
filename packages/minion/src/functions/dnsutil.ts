import { BrineError } from '@brine/common/errors/error.ts';
import { strftime } from '@brine/common/template/salt/date-filters.ts';
import { str } from '@brine/common/values/repr.ts';
import { flag, scalarText } from '@brine/common/values/schemas.ts';
import { truthy } from '@brine/common/values/value.ts';
import { invoke } from '../define/call.ts';
import { defineFunction } from '../define/define-function.ts';

export const serial = defineFunction({
  summary:
    "A zone's serial number: the grain `dnsserial_ZONE`, or else today's first. `update` stores the next one.",
  args: { zone: scalarText.default(''), update: flag.default(false) },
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
