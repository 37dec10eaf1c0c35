import { scalarText } from '@brine/common/values/schemas.ts';
import { defineFunction } from '../api/define-function.ts';
import { linkTarget } from '../host/files/status.ts';

export const show_current = defineFunction({
  summary: 'The path that an alternative leads to, or False.',
  args: { name: scalarText },
  effect: 'reads-host',
  run: ({ name }) => linkTarget(`/etc/alternatives/${name}`) ?? false,
});
