import { str } from '@brine/common/values/repr.ts';
import { mapping } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';

/** The mapping under a key of pillar or grains, or an empty one. */
const mappingAt = (data: Dict, key: string): Dict =>
  mapping.safeParse(data.get(key)).data ?? new Dict();

/** A pillar's scheduled jobs, under names that are text. */
export const jobsIn = (pillar: Dict): Dict =>
  new Dict(Array.from(mappingAt(pillar, 'schedule'), ([name, job]) => [str(name), job]));

/** The times that a job's `when` may name. */
export const whensOf = (pillar: Dict, grains: Dict): Dict =>
  new Dict([...mappingAt(grains, 'whens'), ...mappingAt(pillar, 'whens')]);
