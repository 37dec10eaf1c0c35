import type { Arguments } from '@brine/common/registry/bind-arguments.ts';
import type { ModuleDoc } from '@brine/common/registry/registry.ts';
import { oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { Dict } from '@brine/common/values/value.ts';
import type { Context } from '../define/context.ts';
import { changeWithoutPreview, defineState, unchanged } from '../define/define-state.ts';
import { accountName } from '../host/accounts/parameters.ts';
import { oneLine, optionalName } from '../host/parameters.ts';
import { AuthorizedKeys, type KeyStatus } from '../host/ssh/authorized-keys.ts';
import { formatKey, keyFrom, keyParameters, type Key } from '../host/ssh/key.ts';
import { fetchKeys } from '../sources/ssh-keys.ts';

export const moduleDoc: ModuleDoc = {
  summary: "The public keys that may log in as a user, in that user's `authorized_keys`.",
  example: `
deploy-keys:
  ssh_auth.present:
    - user: deploy
    - source: salt://ssh/deploy.pub
    - options: [no-port-forwarding]`,
  guide: 'accounts.md#authorized-keys',
  differences: [
    'An edit rewrites only the lines that it changes. Salt reformats the file.',
    'A key whose base64 text has the wrong length is an error, since `sshd` cannot read it. Salt writes it.',
    'A line break in a key, comment or option is an error. Salt adds lines to the file.',
    "A user's link at `~/.ssh` or `authorized_keys` is followed only to what that user owns. Salt follows it anywhere, as root.",
    'A new folder for keys outside the home belongs to root, with mode 0755. Salt gives it to the first user, with mode 0700.',
    'The comment of a key in `source` is kept whole. Salt cuts it to one word.',
  ],
};

const keyArgs = {
  name: oneLine.describe(
    'The public key: a whole line of `authorized_keys`, or just its base64 text. With `source`, it is only a label.',
  ),
  user: accountName.describe('The user whose `authorized_keys` it is.'),
  source: optionalName.describe(
    'The address or path of a file of public keys, one to a line, such as `salt://ssh/deploy.pub`.',
  ),
  ...keyParameters,
};
type KeyArgs = Arguments<typeof keyArgs>;

const WORDS = {
  add: { change: 'New', would: 'is set to be added', did: 'was added' },
  update: { change: 'Updated', would: 'is set to be updated', did: 'was updated' },
};

async function keysOf(context: Context, args: KeyArgs, texts = [args.name]): Promise<Key[]> {
  if (!args.source) return texts.map((text) => keyFrom(text, args));
  const keys = await fetchKeys(context, args.source);
  return keys.map((key) => keyFrom(formatKey(key), { ...args, comment: '' }));
}

/** What results call the keys: the key itself, or with `source` the state's name. */
const labelOf = (args: KeyArgs): string => (args.source ? args.name : keyFrom(args.name, args).key);

const alreadyPresent = (key: string, user: string): string =>
  `The authorized host key ${key} is already present for user ${user}`;

/** If a key is listed twice, the last wins. Otherwise every run would report a change. */
function setAll(file: AuthorizedKeys, keys: readonly Key[]): [string, KeyStatus][] {
  const distinct = new Map(keys.map((key) => [key.key, key]));
  return Array.from(distinct, ([text, key]) => [text, file.set(key)]);
}

export const present = defineState({
  summary:
    "Keep a public key, or all those in `source`, in a user's `authorized_keys`. Other keys stay.",
  args: keyArgs,
  async plan(args, context) {
    const { user, source } = args;
    const file = await AuthorizedKeys.open(user, args.config);
    const label = labelOf(args);
    const pending = setAll(file, await keysOf(context, args)).filter(
      ([, status]) => status !== 'exists',
    );
    if (pending.length === 0) {
      const would = source
        ? `All host keys in file ${source} are already present`
        : alreadyPresent(label, user);
      return unchanged(alreadyPresent(label, user), would);
    }
    const words = WORDS[pending.some(([, status]) => status === 'update') ? 'update' : 'add'];
    const would = source
      ? pending.map(([key, status]) => `Set to ${status}: ${key}\n`).join('')
      : `Key ${label} for user ${user} ${words.would}`;
    const did = `The authorized host key ${label} for user ${user} ${words.did}`;
    return changeWithoutPreview(new Dict([[label, words.change]]), { would, did }, () =>
      file.save(),
    );
  },
});

export const absent = defineState({
  summary: "Keep a public key, or all those in `source`, out of a user's `authorized_keys`.",
  args: {
    ...keyArgs,
    enc: keyArgs.enc.describe('Ignored. A key is found by its base64 text alone.'),
    comment: keyArgs.comment.describe('Ignored. A key is found by its base64 text alone.'),
    options: keyArgs.options.describe('Ignored. A key is found by its base64 text alone.'),
  },
  async plan(args, context) {
    const { user, source } = args;
    const file = await AuthorizedKeys.open(user, args.config);
    const label = labelOf(args);
    const removed = (await keysOf(context, args)).filter(({ key }) => file.remove(key));
    if (removed.length === 0) {
      const would = source
        ? `All host keys in file ${source} are already absent`
        : 'Key is already absent';
      return unchanged('Key not present', would);
    }
    const would = source
      ? removed.map(({ key }) => `Set to remove: ${key}\n`).join('')
      : `Key ${label} for user ${user} is set for removal`;
    const changes = new Dict([[label, 'Removed']]);
    return changeWithoutPreview(changes, { would, did: 'Key removed' }, () => file.save());
  },
});

export const manage = defineState({
  summary: "Keep exactly the given keys in a user's `authorized_keys`, and remove all others.",
  args: {
    ...keyArgs,
    name: scalarText.describe('A label for the state, which is not used as a key.'),
    ssh_keys: oneOrMany(oneLine).describe(
      'The keys to keep besides those in `source`: whole lines of `authorized_keys`, or just their base64 text. It may be an empty list.',
    ),
  },
  differences: [
    'Keys are removed from the file that `config` names. Salt removes them from the default file.',
  ],
  async plan(args, context) {
    const { user } = args;
    const file = await AuthorizedKeys.open(user, args.config);
    const keys = [
      ...args.ssh_keys.map((text) => keyFrom(text, args)),
      ...(await keysOf(context, args, [])),
    ];
    const wanted = new Set(keys.map(({ key }) => key));
    const changes = new Dict();
    const [would, did]: [string[], string[]] = [[], []];
    for (const { key } of file.keys()) {
      if (wanted.has(key) || !file.remove(key)) continue;
      changes.set(key, 'Key removed');
      would.push(`${key} Key set for removal`);
    }
    for (const [key, status] of setAll(file, keys)) {
      if (status === 'exists') did.push(alreadyPresent(key, user));
      else changes.set(key, WORDS[status].change);
      would.push(
        status === 'exists'
          ? alreadyPresent(key, user)
          : `Key ${key} for user ${user} ${WORDS[status].would}`,
      );
    }
    if (changes.size === 0) return unchanged(did.join('\n'));
    const comments = { would: would.join('\n'), did: did.join('\n') };
    return changeWithoutPreview(changes, comments, () => file.save());
  },
});
