import { flag, oneOrMany, scalarText, whole } from '../values/schemas.ts';
import { text } from './shared.ts';

/** A master downloads too, for pillar and orchestration. */
export const proxyKeys = {
  proxy_host: text.optional(),
  proxy_port: whole.optional(),
  proxy_username: scalarText.optional(),
  proxy_password: scalarText.optional(),
  no_proxy: oneOrMany(scalarText).optional(),
};

export const minionFileKeys = {
  ...proxyKeys,
  backup_mode: text.default(''),
  obfuscate_templates: flag.default(false),
};
