// What a parent and its child send each other. Each message is an encoded mapping with a `type`, and
// the fields of a request or of its answer lie beside that. A minion of 0.1.0 starts the worker that
// is installed now, and speaks this too: see minion/src/jobs/worker-service.ts.
import * as z from 'zod';
import type { ConfigCheck, Loaded } from '../config/load.ts';
import { LEVELS } from '../log/log.ts';
import { keepSecrets } from '../log/secrets.ts';
import { bytes } from '../protocol/service.ts';
import { fields, mapping } from '../values/schemas.ts';

export const fromChild = fields(
  z.discriminatedUnion('type', [
    z.object({
      type: z.literal('log'),
      level: z.enum([...LEVELS, 'verbose']).exclude(['silent']),
      text: z.string(),
    }),
    z.object({ type: z.literal('progress'), text: z.string() }),
    z.object({ type: z.literal('call'), id: z.int(), call: bytes }),
    z.object({ type: z.literal('return') }),
    z.object({ type: z.literal('fault'), text: z.string() }),
  ]),
);
export type FromChild = z.output<typeof fromChild>;

/** The parent's answer to a `call`: an encoded value, or the text of an error. */
export const reply = fields(z.object({ id: z.int(), answer: z.union([bytes, z.string()]) }));

/** The fields of a request that carry the parent's config. Its files may have been edited since. */
export const configFields = {
  configDir: z.string(),
  config: mapping,
  sdb: fields(z.object({ answers: mapping, secrets: z.array(z.string()) })).optional(),
};
type SentConfig = z.output<z.ZodObject<typeof configFields>>;

export function configToSend({ config, raw }: Loaded<{ config_dir: string }>): SentConfig {
  const { answers, secrets = [] } = raw;
  const sdb = answers && { sdb: { answers, secrets: [...secrets] } };
  return { configDir: config.config_dir, config: raw.data, ...sdb };
}

/** The config as the parent has it. Whether to go on without a refused setting was the parent's choice. */
export function receivedConfig<Config>(
  { configDir, config: data, sdb }: SentConfig,
  check: ConfigCheck<Config>,
): Loaded<Config> {
  keepSecrets(sdb?.secrets ?? []);
  return check(configDir, { data, files: [], warnings: [], ...sdb }, { lenient: true });
}
