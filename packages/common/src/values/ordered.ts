import { Dict } from './value.ts';

/**
 * A mapping that a renderer or `odict()` made. Every mapping keeps its order, but the `yaml` filter
 * and `--out=yaml` sort all except these, as Salt does.
 */
export class OrderedDict extends Dict {}
