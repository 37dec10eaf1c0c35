import { Limiter } from '@brine/common/async/limiter.ts';
import { configToSend } from '@brine/common/child/messages.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { faultOf, timeLimit } from '@brine/common/pillar/fault.ts';
import type { CompileRequest } from '@brine/common/pillar/request.ts';
import type { Ask } from '@brine/common/protocol/service.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { MinionSetup } from '../jobs/minion.ts';
import type { PillarSource } from '../pillar/source.ts';
import type { TreeService } from '../tree-worker/service.ts';
import { TreeWorker } from '../tree-worker/tree-worker.ts';

const COMPILES_AT_ONCE = 4;
/** A compile that stops by itself at the time limit can name its file. */
const GRACE_MS = 3000;

type Setup = Pick<MinionSetup, 'id' | 'loaded' | 'grains' | 'log'>;

/** A masterless daemon's pillar. Each compile has a process of its own. */
export function workerPillarSource({ id, loaded, grains, log }: Setup): PillarSource {
  const { pillar_timeout } = loaded.config;
  const limiter = new Limiter(COMPILES_AT_ONCE);
  const asked = async (request: CompileRequest): Promise<Ask<TreeService, 'compilePillar'>> => ({
    id,
    ...configToSend(loaded),
    grains: await grains.current(),
    request,
  });

  const inWorker = <T>(work: (worker: TreeWorker, limit: AbortSignal) => Promise<T>): Promise<T> =>
    limiter.run(async () => {
      const worker = new TreeWorker(log);
      const limit = AbortSignal.timeout(Math.ceil(pillar_timeout * 1000) + GRACE_MS);
      try {
        return await work(worker, limit);
      } catch (error) {
        throw limit.aborted ? timeLimit(pillar_timeout) : error;
      } finally {
        worker.close();
      }
    });

  return {
    async compile(request) {
      const ask = await asked(request);
      try {
        return await inWorker((worker, limit) => worker.ask('compilePillar', ask, limit));
      } catch (error) {
        if (!(error instanceof BrineError)) throw error;
        return { data: new Dict(), errors: [faultOf('Compiling pillar failed', error).operator] };
      }
    },
    async explain(request, key, delimiter) {
      const ask = { ...(await asked(request)), key, delimiter };
      return inWorker((worker, limit) => worker.ask('explainPillar', ask, limit));
    },
  };
}
