import { afterEach, expect, test } from 'vitest';
import { templateScope } from '../../../../../test/support/template-scope.ts';
import { MASK } from '../../log/secret-set.ts';
import { forgetSecrets, keepSecrets, masked } from '../../log/secrets.ts';
import { renderTemplate } from '../render-template.ts';

const SECRET = 'admin:Zebra&Quärtz';
const LINES = 'A=first-key\nB=second-key';
const HASH = '$6$salt$Xy3.kq/0Lm8pPz1234';

afterEach(forgetSecrets);

async function shown(expression) {
  keepSecrets([SECRET, LINES]);
  const functions = async () => ({
    names: () => [],
    has: () => true,
    call: async () => HASH,
  });
  const scope = templateScope({
    variables: new Map([
      ['login', SECRET],
      ['lines', LINES],
    ]),
    functions,
  });
  return masked((await renderTemplate({ label: 't', text: `{{ ${expression} }}` }, scope)).text);
}

test.for([
  'login | sha256',
  "(login ~ 'user') | md5",
  "login.split(':')[1]",
  'login[6:]',
  'login | upper',
  'login | regex_escape',
  "('^pass=' ~ login) | replace('&', '_')",
  "(login ~ '@db').split(':')[1]",
  "[login] | map('upper') | first",
  "lines.splitlines()[1].split('=')[1]",
  "login | replace('&', '_')",
  "({'a': login} | tojson)[7:-2]",
  "login | regex_replace('.*:', '')",
  'login[6:] | sha512 | truncate(20, True, "")',
  'login[6:] | base64_encode',
  "salt['shadow.gen_password'](login)",
  "salt['shadow.gen_password'](password=login)",
])('%s is masked', async (expression) => expect(await shown(expression)).toBe(MASK));

test.for([
  ["'other' | md5", '795f3202b17cb6bc3d4b771d8c6c9eaf'],
  ['login | length', '18'],
  ["{login: '192.168.100.10'}.get(login)", '192.168.100.10'],
  ["(login ~ '@db-1.example.com').split('@')[1]", 'db-1.example.com'],
  ["('pw=' ~ login ~ '&n=1') | replace('1', '2')", `pw=${MASK}&n=2`],
])('%s is not', async ([expression, text]) => expect(await shown(expression)).toBe(text));

test('a macro gives its text, and what is made of that is masked', async () => {
  keepSecrets([SECRET]);
  const text = '{% macro m() %}{{ login }}{% endmacro %}{{ m() | length }} {{ m() | upper }}';
  const scope = templateScope({ variables: new Map([['login', SECRET]]) });
  expect(masked((await renderTemplate({ label: 't', text }, scope)).text)).toBe(`18 ${MASK}`);
});
