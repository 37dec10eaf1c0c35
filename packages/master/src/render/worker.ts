import { constants, getPriority, setPriority } from 'node:os';
import * as z from 'zod';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError, messageOf } from '@brine/common/errors/error.ts';
import { logTo } from '@brine/common/log/log.ts';
import {
  forgetSecrets,
  hasSecrets,
  masked,
  maskedValue,
  secretsIn,
} from '@brine/common/log/secrets.ts';
import { decodeStored } from '@brine/common/mine/answer.ts';
import { compilePillar, showTop } from '@brine/common/pillar/compile.ts';
import { explainPillar } from '@brine/common/pillar/explain.ts';
import { masterStopping } from '@brine/common/pillar/fault.ts';
import {
  noteActivity,
  reportActivityOnSignal,
  reportActivityTo,
} from '@brine/common/process/activity.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { str } from '@brine/common/values/repr.ts';
import { fields, mapping } from '@brine/common/values/schemas.ts';
import { Dict, Float, type Value } from '@brine/common/values/value.ts';
import { checkOnMaster, masterPillarHost, type MasterHost } from '@brine/minion/context/embed.ts';
import { compileForMinion, refusalsOf } from './guarded-pillar.ts';
import { Progress, PROGRESS_DESCRIPTOR } from './progress.ts';
import { taskSchema, type FromWorker, type Outcome, type Task, type ToWorker } from './service.ts';

const NICER_BY = 5;

const send = (message: FromWorker): void => void process.send?.(message, undefined, {}, () => {});

const progress = new Progress(PROGRESS_DESCRIPTOR);
const closing = new AbortController();
const waiting = new Map<number, (answer: Uint8Array | string) => void>();
let calls = 0;

/** Only the master's own process has the store. */
async function runner(name: string, args: Value[], kwargs: Dict, grains?: Dict): Promise<Value> {
  const n = (calls += 1);
  send({
    type: 'call',
    n,
    call: encode({ name, args, kwargs, grains: grains && new Dict(grains) }),
  });
  const answer = await new Promise<Uint8Array | string>((resolve) => waiting.set(n, resolve));
  waiting.delete(n);
  if (typeof answer === 'string') throw new BrineError(answer);
  return decodeStored(answer);
}

/** The config was checked when the master loaded it. The file may have changed since. */
function asConfig(sent: Dict): MasterConfig {
  const pairs = Array.from(sent, ([key, v]) => [str(key), v instanceof Float ? v.value : v]);
  return Object.fromEntries(pairs) as MasterConfig;
}

function hostOf(sent: Uint8Array): MasterHost {
  const loaded = fields(z.object({ config: mapping.transform(asConfig), opts: mapping }));
  const log = logTo('debug', (level, text) => send({ type: 'log', level, text }));
  return {
    ...masterPillarHost(loaded.parse(decode(sent)), log, runner),
    signal: closing.signal,
    onFile: (file) => progress.enter(file),
  };
}

async function perform(task: Task, host: MasterHost): Promise<Outcome> {
  const { minion, request, approved, work } = task;
  const only = (value: unknown): Outcome => ({ data: encode(value), errors: [], secrets: [] });
  const asker = { id: minion.id, grains: () => minion.grains };
  if (work.kind === 'check') {
    const environments = {
      saltenv: request.saltenv ?? undefined,
      pillarenv: request.pillarenv ?? undefined,
    };
    const report = await checkOnMaster(host, minion, { ...work, ...environments });
    const refusals = approved ? await refusalsOf(host, task, approved) : [];
    const errors = refusals.map((message) => ({ file: null, line: null, message }));
    return only({ ...report, errors: [...errors, ...report.errors] });
  }
  if (work.kind === 'react') {
    const { renderReactions } = await import('./reactor/render.ts');
    return only(await renderReactions(work.input, host));
  }
  if (work.kind === 'showTop') return only(await showTop(host, asker, request));
  const guarded = approved && (await compileForMinion(host, task, approved));
  const verdict = guarded?.verdict;
  if (work.kind === 'explain') {
    if (guarded?.unapproved.length) return { ...only(null), errors: guarded.errors, verdict };
    const explained = await explainPillar(host, asker, request, work);
    return { ...only(explained), secrets: secretsIn(explained), verdict };
  }
  const { data, errors } = guarded ?? (await compilePillar(host, asker, request, work.audience));
  return {
    data: encode(data),
    errors: errors.map(masked),
    secrets: secretsIn(data),
    masked: hasSecrets() ? encode(maskedValue(data)) : undefined,
    verdict,
  };
}

async function take(task: Uint8Array, host: MasterHost): Promise<void> {
  // Each minion is told of its own alone.
  forgetSecrets();
  progress.enter('');
  try {
    const parsed = taskSchema.parse(decode(task));
    const forget = noteActivity(() => [`${parsed.work.kind} for ${parsed.minion.id}`]);
    send({ type: 'done', outcome: await perform(parsed, host).finally(forget) });
  } catch (error) {
    send({ type: 'failed', error: masked(messageOf(error)) });
  }
}

// A fleet's pillar can fill every core for minutes, and jobs must get past it.
setPriority(Math.min(getPriority() + NICER_BY, constants.priority.PRIORITY_LOW));

reportActivityOnSignal('a pillar worker');
reportActivityTo((text) => send({ type: 'log', level: 'warn', text }));

let master: MasterHost | undefined;
process.on('message', (message: ToWorker) => {
  if (message.type === 'setup') {
    master = hostOf(message.loaded);
    send({ type: 'ready' });
  } else if (message.type === 'answer') waiting.get(message.n)?.(message.answer);
  else if (master) void take(message.task, master);
});
process.on('disconnect', () => {
  closing.abort(masterStopping());
  process.exit();
});
