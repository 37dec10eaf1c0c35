import { Limiter } from '@brine/common/async/limiter.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import type { uploadService } from '@brine/common/protocol/uploads.ts';
import { remembered } from '@brine/common/values/remember.ts';
import type { Requester } from '../../minions/link.ts';
import type { Inbox } from './inbox.ts';

/** Fewer than Node's four threads for files, so that uploads never hold them all. */
const WRITES_AT_ONCE = 3;

/** Takes the files that minions send with `cp.push`. */
export function uploadHandlers(config: MasterConfig): Handlers<typeof uploadService, Requester> {
  const inboxes = new Map<string, Inbox>();
  const writes = new Limiter(WRITES_AT_ONCE);
  return {
    async pushFile(piece, { id }) {
      if (!config.file_recv)
        throw new BrineError("the master takes no files; set 'file_recv: True' in its config");
      const loaded = await import('./inbox.ts');
      const inbox = remembered(inboxes, id, () => new loaded.Inbox(config, id));
      return writes.runInOrder(id, () => inbox.take(piece));
    },
  };
}
