// The process that runs JavaScript grain modules, and compiles a masterless daemon's pillar.
import { checkConfig } from '@brine/common/config/load.ts';
import { minionShape } from '@brine/common/config/minion.ts';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { logTo } from '@brine/common/log/log.ts';
import { keptSecrets, masked } from '@brine/common/log/secrets.ts';
import { conform, decode, encode } from '@brine/common/protocol/codec.ts';
import { dispatch, type Ask, type Handlers } from '@brine/common/protocol/service.ts';
import type { Dict } from '@brine/common/values/value.ts';
import { grainCollectors } from '../extensions/javascript/definitions.ts';
import type { PillarSource } from '../pillar/source.ts';
import { treeRequest, treeService, type TreeService } from '../tree-worker/service.ts';

const tell = (message: object): void => void process.send?.(encode(message), () => {});

const log = logTo('debug', (level, text) => tell({ type: 'log', level, text }));

async function withPillar<T>(
  { id, configDir, config: data, grains: held }: Ask<TreeService, 'compilePillar'>,
  work: (source: PillarSource) => Promise<T>,
): Promise<T> {
  const { Minion } = await import('../jobs/minion.ts');
  const loaded = checkConfig('minion', configDir, minionShape, { data, files: [], warnings: [] });
  const current = async (): Promise<Dict> => held;
  const grains = { current, reload: current, refresh: current };
  const minion = new Minion({ id, loaded, log, program: 'salt-minion', grains, lasting: false });
  return work(minion.localPillarSource());
}

const handlers: Handlers<TreeService, null> = {
  listCollectors: async (file) =>
    (await grainCollectors(file)).map(({ name, line }) => ({ name, line })),
  async collectGrains({ id, opts, grains, file, name }) {
    const collector = (await grainCollectors(file)).find((each) => each.name === name);
    if (!collector) throw new BrineError(`${file.label} no longer exports ${name}`);
    const host = { id, opts, log, environment: process.env };
    return collector.collect({ ...host, grains: { current: async () => grains } });
  },
  compilePillar: (ask) => withPillar(ask, (source) => source.compile(ask.request)),
  explainPillar: (ask) =>
    withPillar(ask, (source) => source.explain(ask.request, ask.key, ask.delimiter)),
};

const fail = (error: unknown): void => tell({ type: 'fault', message: masked(messageOf(error)) });

process.title = 'brine-minion tree worker';
process.on('unhandledRejection', (error) => log.error(messageOf(error)));
process.on('uncaughtException', (error) => log.error(messageOf(error)));
process.on('disconnect', () => process.exit(0));
process.on('message', (message: Uint8Array) => {
  dispatch(treeService, handlers, conform(treeRequest, decode(message)), null)
    .then((answer) => tell({ type: 'answer', answer, secrets: keptSecrets() }))
    .catch(fail);
});
