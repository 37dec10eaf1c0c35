import { BrineError } from '@brine/common/errors/error.ts';
import { fingerprint } from '@brine/common/protocol/signing.ts';
import { unsupported } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { defineFunction } from '../define/define-function.ts';
import { enrol } from '../enrolment/enrol.ts';
import { fingerprintOf, loadKeys, pinnedMaster, rotateKeys } from '../enrolment/keys.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Show and replace the key with which a minion proves its identity to the master.',
  example: `
brine-call key.finger
brine web1 key.rotate`,
  guide: 'security.md#keys',
};

export const finger = defineFunction({
  summary:
    "Return the fingerprint of this minion's key, to compare with what `brine-key -f` shows on the master.",
  args: { hash_type: unsupported },
  effect: 'reads-host',
  run: async (_, { config }) => fingerprintOf(await loadKeys(config.pki_dir)),
});

export const finger_master = defineFunction({
  summary:
    "Return the fingerprint of the master's key that this minion has stored. It fails if the minion has not yet met a master.",
  args: { hash_type: unsupported },
  effect: 'reads-host',
  run(_, { config }) {
    const key = pinnedMaster(config.pki_dir);
    if (key === undefined) throw new BrineError('this minion has not met a master yet');
    return fingerprint(key);
  },
});

export const rotate = defineFunction({
  summary:
    "Replace this minion's key, and return the new fingerprint. The old key signs the new one, so nobody has to accept it on the master.",
  args: {},
  effect: 'changes-host',
  async run(_, { id, config }) {
    const show = (): Promise<unknown> =>
      Promise.any(
        [config.master].flat().map((master) => enrol({ id, role: 'call', config }, master)),
      ).catch((error: AggregateError) => Promise.reject(error.errors[0] as Error));
    // The old key signs the new one, so the master must know the old key first.
    await show();
    const keys = await rotateKeys(config.pki_dir, id);
    await show();
    return fingerprintOf(keys);
  },
});
