import type { fileService } from '@brine/common/protocol/files.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import { fileRoots } from '@brine/common/trees/roots.ts';
import type { EventParts } from '../../events/bus.ts';
import type { Requester } from '../../minions/link.ts';
import { FileServer } from './file-server.ts';

export function fileHandlers({ config }: EventParts): Handlers<typeof fileService, Requester> {
  const roots = fileRoots(config);
  const files = new FileServer(roots);
  return {
    environments: async () => [...(await roots.environments())],
    listFiles: ({ saltenv, under }) => files.list(saltenv, under),
    snapshotFiles: ({ saltenv, under }) => files.snapshot(saltenv, under),
    findFiles: ({ saltenv, names, needed }) => files.find(saltenv, names, needed),
    readFile: ({ saltenv, name, offset }) => files.read(saltenv, name, offset),
  };
}
