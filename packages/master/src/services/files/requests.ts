import type { fileService } from '@brine/common/protocol/files.ts';
import type { Handlers } from '@brine/common/protocol/service.ts';
import { fileRoots } from '@brine/common/trees/file-roots.ts';
import type { MasterParts } from '../../parts.ts';
import type { Session } from '../../transports/brine/session.ts';
import { FileServer } from './file-server.ts';

export function fileHandlers({ config }: MasterParts): Handlers<typeof fileService, Session> {
  const files = new FileServer(fileRoots(config));
  return {
    environments: () => files.environments(),
    listFiles: ({ saltenv, under }) => files.list(saltenv, under),
    snapshotFiles: ({ saltenv, under }) => files.snapshot(saltenv, under),
    findFiles: ({ saltenv, names, needed }) => files.find(saltenv, names, needed),
    readFile: ({ saltenv, name, offset }) => files.read(saltenv, name, offset),
  };
}
