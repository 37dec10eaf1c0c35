import { BrineError } from '@brine/common/errors/error.ts';
import { fingerprint } from '@brine/common/protocol/signing.ts';
import { unsupported } from '@brine/common/registry/bind-arguments.ts';
import { defineFunction } from '../define/define-function.ts';
import { enrol } from '../enrolment/enrol.ts';
import { fingerprintOf, loadKeys, pinnedMaster, rotateKeys } from '../enrolment/keys.ts';

export const finger = defineFunction({
  summary: "The fingerprint of this minion's key, to compare with `brine-key -f`.",
  args: { hash_type: unsupported },
  effect: 'reads-host',
  run: async (_, { config }) => fingerprintOf(await loadKeys(config.pki_dir)),
});

export const finger_master = defineFunction({
  summary: "The fingerprint of the master's key, as this minion has pinned it.",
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
    "Replace this minion's key with one that the old one vouches for. Gives its fingerprint.",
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
