import { strftime } from '@brine/common/template/salt/date-filters.ts';
import { scalarText } from '@brine/common/values/schemas.ts';
import { defineFunction } from '../api/define-function.ts';

export const time = defineFunction({
  summary: 'The local time, in a `strftime` format.',
  args: { format: scalarText.default('%A, %d. %B %Y %I:%M%p') },
  effect: 'reads-host',
  run: ({ format }) => strftime(Date.now() / 1000, format),
});
