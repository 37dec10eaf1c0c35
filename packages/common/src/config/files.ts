import { text } from './shared.ts';

export const minionFileKeys = {
  backup_mode: text.default(''),
};
