// The process that compiles pillar, and renders reactor files, for `RenderPool`.
import { constants, getPriority, setPriority } from 'node:os';
import { GIVEN_DESCRIPTOR } from '@brine/common/child/child.ts';
import { receivedConfig } from '@brine/common/child/messages.ts';
import { callParent, parentLog, serveParent } from '@brine/common/child/parent.ts';
import { checkMasterConfig } from '@brine/common/config/master.ts';
import { isExpected, messageOf } from '@brine/common/errors/error.ts';
import {
  forgetSecrets,
  hasSecrets,
  keepSecrets,
  masked,
  maskedValue,
  secretsIn,
} from '@brine/common/log/secrets.ts';
import { decodeStored } from '@brine/common/mine/answer.ts';
import type { PillarMinion } from '@brine/common/pillar/compilation.ts';
import { compilePillar, showTop } from '@brine/common/pillar/compile.ts';
import { explainPillar } from '@brine/common/pillar/explain.ts';
import { masterStopping } from '@brine/common/pillar/fault.ts';
import { noteActivity } from '@brine/common/process/activity.ts';
import { decode, encode } from '@brine/common/protocol/codec.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { Dict, type Value } from '@brine/common/values/value.ts';
import {
  checkOnMaster,
  masterPillarHost,
  secretsOnMaster,
  topsOnMaster,
  type MasterHost,
  type MinionData,
} from '@brine/minion/context/embed.ts';
import { compileForMinion, refusalsOf } from './guarded-pillar.ts';
import { Progress } from './progress.ts';
import { renderService, type Subject } from './service.ts';

const NICER_BY = 5;

const progress = new Progress(GIVEN_DESCRIPTOR);
const closing = new AbortController();
/** Set by `configure`, which is asked first. */
let host: MasterHost;
let configSecrets: readonly string[] = [];

/** Only the master's own process has the store. */
async function runner(name: string, args: Value[], kwargs: Dict, grains?: Dict): Promise<Value> {
  const call = encode({ name, args, kwargs, grains: grains && new Dict(grains) });
  return decodeStored(await callParent(call));
}

function asTask<T>(activity: string, work: () => Promise<T>): Promise<T> {
  // Each minion is told of its own alone.
  forgetSecrets();
  keepSecrets(configSecrets);
  progress.enter('');
  return work().finally(noteActivity(() => [activity]));
}

/** A handler of requests about one minion. */
function forMinion<Ask extends Subject, T>(
  kind: string,
  work: (ask: Ask, minion: MinionData) => Promise<T>,
): (ask: Ask) => Promise<T> {
  return (ask) => {
    const minion = { id: ask.id, grains: mapping.parse(decode(ask.grains)) };
    return asTask(`${kind} for ${ask.id}`, () => work(ask, minion));
  };
}

/** Logs an expected fault, and gives its text. */
function logged(lead: string): (error: unknown) => string {
  return (error) => {
    if (!isExpected(error)) throw error;
    const text = masked(messageOf(error));
    parentLog.error(`${lead}: ${text}`);
    return text;
  };
}

const askerOf = ({ id, grains }: MinionData): PillarMinion => ({ id, grains: () => grains });

// A fleet's pillar can fill every core for minutes, and jobs must get past it.
setPriority(Math.min(getPriority() + NICER_BY, constants.priority.PRIORITY_LOW));

process.on('disconnect', () => {
  closing.abort(masterStopping());
  process.exit();
});

void serveParent('a pillar worker', renderService, {
  configure(sent) {
    configSecrets = sent.sdb?.secrets ?? [];
    host = {
      ...masterPillarHost(receivedConfig(sent, checkMasterConfig), parentLog, runner),
      signal: closing.signal,
      onFile: (file) => progress.enter(file),
    };
    return {};
  },
  compile: forMinion('compile', async ({ request, approved }, minion) => {
    const guarded = approved && (await compileForMinion(host, minion, request, approved));
    const { data, errors } =
      guarded ?? (await compilePillar(host, askerOf(minion), request, 'operator'));
    return {
      data: encode(data),
      errors: errors.map(masked),
      secrets: secretsIn(data),
      masked: hasSecrets() ? encode(maskedValue(data)) : undefined,
      verdict: guarded?.verdict,
    };
  }),
  explain: forMinion('explain', async ({ request, approved, key, delimiter }, minion) => {
    const guarded = approved && (await compileForMinion(host, minion, request, approved));
    const verdict = guarded?.verdict;
    if (guarded?.unapproved.length)
      return { value: null, errors: guarded.errors, secrets: [], verdict };
    const asked = { key, delimiter, audience: approved ? 'minion' : 'operator' } as const;
    const value = await explainPillar(host, askerOf(minion), request, asked);
    return { value, errors: [], secrets: secretsIn(value), verdict };
  }),
  showTop: forMinion('showTop', async ({ request }, minion) => ({
    value: await showTop(host, askerOf(minion), request),
  })),
  check: forMinion('check', async ({ request, approved, mods, strict }, minion) => {
    const [saltenv, pillarenv] = [request.saltenv ?? undefined, request.pillarenv ?? undefined];
    const report = await checkOnMaster(host, minion, { mods, strict, saltenv, pillarenv });
    const refusals = approved ? await refusalsOf(host, minion, request, approved) : [];
    const errors = refusals.map((message) => ({ file: null, line: null, message }));
    return { value: { ...report, errors: [...errors, ...report.errors] } };
  }),
  tops: forMinion('tops', async ({ request }, minion) => {
    const value = await topsOnMaster(host, minion, request.saltenv).catch(
      logged(`top of ${minion.id}`),
    );
    return { value: typeof value === 'string' ? null : value };
  }),
  vault: forMinion('vault', async ({ request, call }, minion) => {
    const { askVaultFor } = await secretsOnMaster();
    return {
      value: await askVaultFor(host, minion, request, call).catch(logged(`Vault for ${minion.id}`)),
    };
  }),
  vaultPolicies: forMinion('vaultPolicies', async ({ request }, minion) => {
    const { vaultPoliciesOf } = await secretsOnMaster();
    return {
      value: await vaultPoliciesOf(host, minion, request).catch(logged(`Vault for ${minion.id}`)),
    };
  }),
  react: ({ input }) =>
    asTask('a reaction', async () => {
      const { renderReactions } = await import('./reactor/render.ts');
      return { value: await renderReactions(input, host) };
    }),
});
