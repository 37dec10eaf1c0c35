import { flag } from '../values/schemas.ts';
import { text } from './shared.ts';

export const minionFileKeys = {
  backup_mode: text.default(''),
  obfuscate_templates: flag.default(false),
};
