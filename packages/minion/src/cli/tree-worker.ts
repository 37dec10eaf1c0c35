// The process that runs JavaScript grain modules, and compiles a masterless daemon's pillar.
import { receivedConfig } from '@brine/common/child/messages.ts';
import { parentLog as log, serveParent } from '@brine/common/child/parent.ts';
import { checkMinionConfig } from '@brine/common/config/minion.ts';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { keptSecrets } from '@brine/common/log/secrets.ts';
import type { Ask, Handlers } from '@brine/common/protocol/service.ts';
import { fixedGrains } from '../define/grains.ts';
import { grainCollectors } from '../extensions/javascript/definitions.ts';
import type { PillarSource } from '../pillar/source.ts';
import { treeService, type TreeService } from '../tree-worker/service.ts';

async function withSecrets<T>(work: T | Promise<T>): Promise<{ value: T; secrets: string[] }> {
  return { value: await work, secrets: keptSecrets() };
}

async function withPillar<T>(
  ask: Ask<TreeService, 'compilePillar'>,
  work: (source: PillarSource) => Promise<T>,
): Promise<T> {
  const { Minion } = await import('../jobs/minion.ts');
  const { id, grains: held } = ask;
  const loaded = receivedConfig(ask, checkMinionConfig);
  const grains = { ...fixedGrains(async () => held), report: async () => ({ grains: held }) };
  const minion = new Minion({ id, loaded, log, program: 'salt-minion', grains, lasting: false });
  return work(minion.localPillarSource());
}

const handlers: Handlers<TreeService, null> = {
  listCollectors: async (file) =>
    withSecrets((await grainCollectors(file)).map(({ name, line }) => ({ name, line }))),
  async collectGrains({ id, opts, grains, file, name }) {
    const collector = (await grainCollectors(file)).find((each) => each.name === name);
    if (!collector) throw new BrineError(`${file.label} no longer exports ${name}`);
    const host = { id, opts, log, environment: process.env };
    return withSecrets(collector.collect({ ...host, grains: { current: async () => grains } }));
  },
  compilePillar: (ask) => withSecrets(withPillar(ask, (source) => source.compile(ask.request))),
  explainPillar: (ask) =>
    withSecrets(withPillar(ask, (source) => source.explain(ask.request, ask.key, ask.delimiter))),
};

process.title = 'brine-minion tree worker';
process.on('unhandledRejection', (error) => log.error(messageOf(error)));
process.on('uncaughtException', (error) => log.error(messageOf(error)));
process.on('disconnect', () => process.exit(0));
void serveParent(process.title, treeService, handlers);
