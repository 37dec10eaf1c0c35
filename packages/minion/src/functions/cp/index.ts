import type { ModuleDoc } from '@brine/common/registry/registry.ts';

export * from './fetch.ts';
export * from './list.ts';
export * from './push.ts';
export * from './receive.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Fetch files from the state tree or the web to a minion, list what the state tree holds, and send files to the master. The state tree is the set of files that `salt://` addresses name.',
  example: `
brine '*' cp.list_master prefix=app
brine '*' cp.get_file salt://app/app.conf.j2 /tmp/app.conf.j2`,
  guide: 'files.md#sources',
  differences: [
    'If the source is missing, `cp.get_file` and the other functions that copy or cache return the same empty value as in Salt, but the exit status is 1. In Salt it is 0.',
  ],
};
