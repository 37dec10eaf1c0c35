// Versions 1 and 2 of Vault's key-value engine.
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import type { VaultAnswer, VaultCall } from '@brine/common/protocol/vault.ts';
import { fields, list, mapping } from '@brine/common/values/schemas.ts';
import { dict, Dict, type Value } from '@brine/common/values/value.ts';
import { bodyOf, errorsIn, faultOf, segmentsOf, type Reply, type Send } from './client.ts';

/** How often a write is tried while others change the same secret. */
const MAX_WRITES = 10;

const MISSING: VaultAnswer = { status: 'missing', value: null };
const DENIED: VaultAnswer = { status: 'denied', value: null };
const ok = (value: Value): VaultAnswer => ({ status: 'ok', value });

const withData = <T>(data: z.ZodType<T>): z.ZodType<T> =>
  fields(z.object({ data })).transform((body) => (body as { data: T }).data);

const mountBody = withData(
  fields(z.object({ path: z.string(), type: z.string(), options: mapping.nullish() })),
);
const plainBody = withData(mapping);
const versionedBody = withData(fields(z.object({ data: mapping, metadata: mapping })));
const listBody = withData(fields(z.object({ keys: list })));
/** A secret that was deleted has this too. */
const versionBody = withData(
  fields(z.object({ metadata: fields(z.object({ version: z.int() })) })),
);

/** Where a secret or folder is in the API. */
interface Location {
  readonly given: string;
  readonly path: string;
  readonly isVersioned: boolean;
  readonly isMount: boolean;
}

async function locate(send: Send, given: string, part: string): Promise<Location | undefined> {
  const segments = segmentsOf(given);
  const reply = await send({ method: 'GET', path: `sys/internal/ui/mounts/${given}` });
  if (reply.status === 403) return undefined;
  const mount = bodyOf(`find the engine of ${given}`, reply, mountBody);
  // A lease, such as a database login's, would end with the token that read it.
  if (!['kv', 'generic'].includes(mount.type))
    throw new BrineError(`${given} is in an engine of type ${mount.type}, and Brine reads only kv`);
  const isVersioned = mount.options?.get('version') === '2';
  const depth = segmentsOf(mount.path).length;
  const [top, rest] = [segments.slice(0, depth), segments.slice(depth)];
  // As in Salt, a path may already have the API's `data/` or `metadata/`.
  const between = isVersioned && rest[0] !== part ? [part] : [];
  const path = [...top, ...between, ...rest].join('/');
  return { given, path, isVersioned, isMount: rest.length === 0 };
}

function refusalIn(reply: Reply): VaultAnswer | undefined {
  if (reply.status === 403) return DENIED;
  const isMissing = reply.status === 404 && reply.body instanceof Dict;
  return isMissing && errorsIn(reply).length === 0 ? MISSING : undefined;
}

function secretIn(reply: Reply, { given, isVersioned }: Location): { data: Dict; metadata: Value } {
  return isVersioned
    ? bodyOf(`read ${given}`, reply, versionedBody)
    : { data: bodyOf(`read ${given}`, reply, plainBody), metadata: null };
}

async function read(send: Send, at: Location, version?: number): Promise<VaultAnswer> {
  if (at.isMount) return MISSING;
  if (version !== undefined && !at.isVersioned)
    throw new BrineError(`${at.given} is in version 1 of the kv engine, which keeps no versions`);
  const query = version === undefined ? undefined : `version=${version}`;
  const reply = await send({ method: 'GET', path: at.path, query });
  return refusalIn(reply) ?? ok(dict(secretIn(reply, at)));
}

async function listFolder(send: Send, { path, given }: Location): Promise<VaultAnswer> {
  const reply = await send({ method: 'GET', path, query: 'list=true' });
  return refusalIn(reply) ?? ok(bodyOf(`list ${given}`, reply, listBody).keys);
}

type SetCall = Extract<VaultCall, { operation: 'set' }>;

async function set(send: Send, at: Location, { key, value, mode }: SetCall): Promise<VaultAnswer> {
  const { path, isVersioned } = at;
  for (let tries = 1; ; tries += 1) {
    let data = new Dict();
    let options: Dict | undefined;
    if (mode !== 'replace') {
      const before = await send({ method: 'GET', path });
      const refusal = refusalIn(before);
      if (refusal === DENIED) return DENIED;
      if (!refusal) data = secretIn(before, at).data;
      const held = data.get(key) ?? null;
      if (mode === 'keep' && held !== null) return ok(held);
      options = dict({ cas: versionBody.safeParse(before.body).data?.metadata.version ?? 0 });
    }
    data.set(key, value);
    const body = isVersioned ? dict({ data, options }) : data;
    const reply = await send({ method: 'POST', path, body });
    if (reply.status < 300) return ok(value);
    if (reply.status === 403) return DENIED;
    const lostRace = options && errorsIn(reply).some((error) => error.includes('check-and-set'));
    if (!lostRace || tries === MAX_WRITES) throw faultOf(`write ${at.given}`, reply);
  }
}

export async function perform(send: Send, call: VaultCall): Promise<VaultAnswer> {
  const at = await locate(send, call.path, call.operation === 'list' ? 'metadata' : 'data');
  if (!at) return DENIED;
  if (call.operation === 'set') return set(send, at, call);
  return call.operation === 'read' ? read(send, at, call.version) : listFolder(send, at);
}
