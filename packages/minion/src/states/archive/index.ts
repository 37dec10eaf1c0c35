import type { ModuleDoc } from '@brine/common/registry/registry.ts';

export { extracted } from './extracted.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Tar and zip archives, unpacked into a folder.',
  example: `
/opt/tool:
  archive.extracted:
    - source: https://example.org/tool-2.1.tar.gz
    - source_hash: https://example.org/SHA256SUMS
    - source_hash_update: True
    - user: root`,
  guide: 'files.md#archives',
};
