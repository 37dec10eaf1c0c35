import { TokenBucket } from '@brine/common/async/token-bucket.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import type { peerService } from '@brine/common/protocol/peers.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import { remembered } from '@brine/common/values/remember.ts';
import type { Requester } from '../minions/link.ts';
import type { PeerOperations, PeerParts } from '../operations/peers.ts';

/** Each request leaves an audit record. A job takes two requests. */
const [PER_SECOND, BURST] = [20, 1000];

/** Takes the requests of minions' `publish` functions. */
export function peerHandlers(parts: PeerParts): Handlers<typeof peerService, Requester> {
  const buckets = new Map<string, TokenBucket>();
  let loading: Promise<PeerOperations> | undefined;
  const load = (): Promise<PeerOperations> =>
    (loading ??= import('../operations/peers.ts').then((peers) => new peers.PeerOperations(parts)));

  function operationsFor(id: string): Promise<PeerOperations> {
    if (remembered(buckets, id, () => new TokenBucket(PER_SECOND, BURST)).take()) return load();
    throw new BrineError(`a minion may make at most ${PER_SECOND} requests a second as a peer`);
  }
  return {
    peerPublish: async (request, { id }) => (await operationsFor(id)).publish(id, request),
    peerReturns: async (request, { id }) => (await operationsFor(id)).returns(id, request),
    peerRun: async (request, { id }) => (await operationsFor(id)).run(id, request),
  };
}
