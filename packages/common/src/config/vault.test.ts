import { expect, test } from 'vitest';
import { loadYaml } from '../yaml/load.ts';
import { parseVaultSettings } from './vault.ts';

const faultOf = (yaml: string) =>
  parseVaultSettings(loadYaml(yaml, 'master')).error?.issues[0].message;

test.each([
  ['issue: {block_minion_request: True}', 'block_minion_requests'],
  ['polices: [a]', 'policies'],
  ['policies: {asign: [a]}', 'assign'],
  ['server: {verfy: /ca.pem}', 'verify'],
])('%s is refused as a misspelling', (yaml, meant) => {
  expect(faultOf(yaml)).toContain(`did you mean '${meant}'`);
});

test("Salt's other keys are not taken for misspellings", () => {
  const yaml = `
auth: {ttl: 1, uses: 1, token_backend: disk, approle_name: a, token_lifecycle: {}, allow_minion_override: no}
cache: {backend: disk}
client: {connect_timeout: 1, max_retries: 1}
issue: {wrap: 30s, approle: {}, allow_minion_override_params: no, token: {params: {}}}
issue_params: {}
keys: []
metadata: {}
policies: {cache_time: 60, refresh_pillar: yes}
server: {url_alts: []}`;
  expect(faultOf(yaml)).toBeUndefined();
});
