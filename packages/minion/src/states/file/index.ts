import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import type { StateTraits } from '../../define/define-state.ts';
import { namedPath } from '../../define/locks.ts';

export { accumulated } from './accumulated.ts';
export { append, prepend } from './additions.ts';
export { cached } from './cached.ts';
export { decode } from './decode.ts';
export { directory } from './directory.ts';
export { blockreplace, comment, keyvalue, line, replace, uncomment } from './edits.ts';
export { hardlink, symlink } from './links.ts';
export { managed } from './managed.ts';
export { patch } from './patch.ts';
export { absent, exists, missing, touch } from './presence.ts';
export { pruned } from './pruned.ts';
export { recurse } from './recurse.ts';
export { serialize } from './serialize.ts';
export { tidied } from './tidied.ts';
export { copy, rename } from './transfers.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    'Files, folders and links: their content, owner and mode. Some states manage a whole file, and others edit a part of one.',
  example: `
/etc/app:
  file.directory:
    - mode: '0755'

/etc/app/app.conf:
  file.managed:
    - source: salt://app/app.conf.j2
    - template: jinja
    - context: { port: 8080 }
    - mode: '0640'
    - require:
        - file: /etc/app`,
  guide: 'files.md',
  differences: [
    'A `mode` that is not octal, such as `u+x`, fails the state before anything is written. Salt writes the file and then fails.',
  ],
};

export const traits: StateTraits = { locks: namedPath };
