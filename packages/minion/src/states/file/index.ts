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
export { recurse } from './recurse.ts';
export { serialize } from './serialize.ts';
export { tidied } from './tidied.ts';
export { copy, rename } from './transfers.ts';

export const traits: StateTraits = { locks: namedPath };
