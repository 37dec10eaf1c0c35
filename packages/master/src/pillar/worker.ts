/// <reference lib="es2024.sharedmemory" />
import { parentPort, workerData } from 'node:worker_threads';
import * as z from 'zod';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { logTo } from '@brine/common/log/log.ts';
import { forgetSecrets, masked, secretsIn } from '@brine/common/log/secrets.ts';
import { compilePillar, showTop } from '@brine/common/pillar/compile.ts';
import { explainPillar } from '@brine/common/pillar/explain.ts';
import { masterStopping } from '@brine/common/pillar/fault.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { str } from '@brine/common/values/repr.ts';
import { fields, mapping } from '@brine/common/values/schemas.ts';
import { Float, type Dict } from '@brine/common/values/value.ts';
import { checkOnMaster, masterPillarHost } from '@brine/minion/embed.ts';
import { Progress } from './progress.ts';
import { taskSchema, type Envelope, type LogMessage, type WorkerSetup } from './task.ts';

/** The config was checked when the master loaded it. The file may have changed since. */
function asConfig(sent: Dict): MasterConfig {
  const pairs = Array.from(sent, ([key, v]) => [str(key), v instanceof Float ? v.value : v]);
  return Object.fromEntries(pairs) as MasterConfig;
}

const setup = workerData as WorkerSetup;
const loaded = fields(z.object({ config: mapping.transform(asConfig), opts: mapping })).parse(
  decode(setup.loaded),
);
const log = logTo('debug', (level, message) => {
  parentPort?.postMessage({ level, message } satisfies LogMessage);
});

const closing = new AbortController();
void Promise.resolve(Atomics.waitAsync(setup.closing, 0, 0).value).then(() =>
  closing.abort(masterStopping()),
);
const master = { ...masterPillarHost(loaded, log), signal: closing.signal };

export default async function perform(envelope: Envelope): Promise<Uint8Array> {
  // Each minion is told of its own alone.
  forgetSecrets();
  const { minion, request, work } = taskSchema.parse(decode(envelope.task));
  const progress = new Progress(envelope.progress);
  progress.begin();
  const host = { ...master, onFile: (file: string) => progress.enter(file) };
  const asker = { id: minion.id, grains: () => minion.grains };
  if (work.kind === 'check') {
    const environments = {
      saltenv: request.saltenv ?? undefined,
      pillarenv: request.pillarenv ?? undefined,
    };
    return encode(
      await checkOnMaster({ ...host, config: loaded.config }, minion, { ...work, ...environments }),
    );
  }
  if (work.kind === 'react') {
    const { renderReactions } = await import('../reactor/render.ts');
    return encode(await renderReactions(work.input, host));
  }
  if (work.kind === 'showTop') return encode(await showTop(host, asker, request));
  if (work.kind === 'explain') return encode(await explainPillar(host, asker, request, work));
  const { data, errors } = await compilePillar(host, asker, request, work.audience);
  return encode({ data, errors: errors.map(masked), secrets: secretsIn(data) });
}
