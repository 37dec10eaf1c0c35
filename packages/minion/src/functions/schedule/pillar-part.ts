import { rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { MinionConfig } from '@brine/common/config/minion.ts';
import { writeAtomic } from '@brine/common/files/atomic-write.ts';
import { keepSecrets, secretsIn } from '@brine/common/log/secrets.ts';
import { encode } from '@brine/common/protocol/codec.ts';
import { record } from '@brine/common/protocol/service.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { Dict, dict, truthy } from '@brine/common/values/value.ts';
import { readSaved } from '../../pillar/saved-record.ts';

const FORMAT = 1;

const SCHEDULE_FILE = 'pillar-schedule';

/** The keys of pillar that the schedule needs. Only these are written to disk. */
export function schedulePart(pillar: Dict): Dict {
  const schedule = pillar.get('schedule') ?? null;
  return truthy(schedule) ? dict({ schedule, whens: pillar.get('whens') }) : new Dict();
}

/** Saves a part of pillar in `data_dir`, for a daemon that starts while the master is unreachable. */
export async function keepPart(
  config: MinionConfig,
  part: Dict,
  file = SCHEDULE_FILE,
): Promise<void> {
  const path = join(config.data_dir, file);
  if (part.size === 0) return rmSync(path, { force: true });
  const stored = encode({ format: FORMAT, part, secrets: secretsIn(part) });
  await writeAtomic(path, stored, { mode: 0o600 });
}

export function keptPart(config: MinionConfig, file = SCHEDULE_FILE): Dict {
  const shape = record({ part: mapping, secrets: z.array(z.string()) });
  const { part = new Dict(), secrets = [] } =
    readSaved(join(config.data_dir, file), FORMAT, shape) ?? {};
  keepSecrets(secrets);
  return part;
}
