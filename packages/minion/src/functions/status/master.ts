import { messageOf } from '@brine/common/errors/error.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { defineFunction, Outcome } from '../../define/define-function.ts';

export const ping_master = defineFunction({
  summary:
    "Whether a Brine master answers at an address. It does not show the minion's key, or check the master's.",
  args: {
    master: scalarText.describe('The host, or `HOST:PORT`. The default port is `master_port`.'),
  },
  differences: ['It fires no event, and does not move the minion to that master.'],
  effect: 'reads-host',
  async run({ master }, context) {
    if (master.trim() === '') return new Outcome(false, 1);
    const { pingMaster } = await import('../../enrolment/enrol.ts');
    try {
      await pingMaster(context.config, master, context.signal);
      return true;
    } catch (error) {
      context.log.warn(`no master answers at ${master}: ${messageOf(error)}`);
      return new Outcome(false, 1);
    }
  },
});
