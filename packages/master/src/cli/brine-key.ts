import { createInterface } from 'node:readline';
import { Option } from 'commander';
import { addOutputOptions, Printer, type OutputFlags } from '@brine/common/cli/printer.ts';
import {
  createProgram,
  Exit,
  EXIT_USAGE,
  runMain,
  type CommonFlags,
} from '@brine/common/cli/program.ts';
import { terminalLog } from '@brine/common/cli/terminal-log.ts';
import { BrineError } from '@brine/common/errors/error.ts';
import { fingerprint } from '@brine/common/protocol/signing.ts';
import { dict } from '@brine/common/values/value.ts';
import { operator } from '../access/principal.ts';
import { loadIdentity } from '../identity.ts';
import { generateKeyFiles, readPublicKeyFile } from '../keys/key-files.ts';
import { eligible, matching } from '../operations/key-selection.ts';
import {
  acceptInAdvance,
  changeKeys,
  RESULTS,
  rotateMasterKey,
  type KeyAction,
} from '../operations/keys.ts';
import { withLocalParts, type LocalParts } from '../operations/local.ts';
import { groupsNamed, listingText, printKeys, type Listed } from '../output/key-listing.ts';
import { allKeys, fingerprintOf, type Key } from '../store/keys.ts';
import { loadConfigFor } from './load-config.ts';

type ByGlob = KeyAction | 'finger' | 'print';
type Flags = CommonFlags &
  OutputFlags &
  Partial<Record<ByGlob | 'list' | 'genKeys' | 'genKeysDir' | 'acceptFile', string>> &
  Partial<
    Record<`${ByGlob}All` | `include${'All' | 'Accepted' | 'Rejected' | 'Denied'}`, boolean>
  > &
  Partial<Record<'yes' | 'quiet' | 'rotateMaster', boolean>>;

interface Session extends LocalParts {
  readonly flags: Flags;
  readonly printer: Printer;
}

const ACTIONS = [
  ['-L, --list-all', 'list every key; the default'],
  ['-l, --list <group>', 'list the accepted, unaccepted, rejected or denied keys'],
  ['-a, --accept <glob>', 'accept the pending keys that match'],
  ['-A, --accept-all', 'accept every pending key'],
  ['-r, --reject <glob>', 'reject the pending keys that match'],
  ['-R, --reject-all', 'reject every pending key'],
  ['-d, --delete <glob>', 'delete the keys that match'],
  ['-D, --delete-all', 'delete every key'],
  ['-f, --finger <glob>', 'show the fingerprints of the keys that match'],
  ['-F, --finger-all', "show every fingerprint, and the master's"],
  ['-p, --print <glob>', 'show the public keys that match'],
  ['-P, --print-all', "show every public key, and the master's"],
  ['--gen-keys <id>', 'make ID.key and ID.pub, for a minion that does not exist yet'],
  ['--accept-file <file>', 'accept the key in a .pub file of --gen-keys'],
  ['--rotate-master', "replace the master's key; its minions follow by themselves"],
] as const;

const DONE = { accept: 'accepted', reject: 'rejected', delete: 'deleted' } as const;

function parseFlags(): Flags {
  const program = createProgram(
    'brine-key',
    "Manage minions' keys, with the master up or down.",
    '--log-level',
  );
  const options = ACTIONS.map(([flags, help]) => new Option(flags, help));
  for (const option of options) {
    const others = options.filter((other) => other !== option);
    program.addOption(option.conflicts(others.map((other) => other.attributeName())));
  }
  program
    .option('--include-rejected', 'with -a or -A, rejected keys too')
    .option('--include-accepted', 'with -r or -R, accepted keys too')
    .option('--include-denied', "denied keys too; accepting one replaces its id's key")
    .option('--include-all', 'both accepted and rejected keys')
    .option('--gen-keys-dir <folder>', 'where --gen-keys writes; by default, here')
    .option('-y, --yes', 'do not ask')
    .option('-q, --quiet', 'print nothing but errors and questions');
  return addOutputOptions(program).parse().opts<Flags>();
}

/** With no answer, as when input is closed, nothing is done. */
async function confirm(
  { flags, printer }: Session,
  question: string,
  usually: boolean,
): Promise<void> {
  if (flags.yes) return;
  printer.remark(question);
  (printer.forPeople ? process.stdout : process.stderr).write(
    `Proceed? ${usually ? '[n/Y]' : '[N/y]'} `,
  );
  for await (const line of createInterface({ input: process.stdin })) {
    if (line.trim() === '' ? usually : /^y/i.test(line.trim())) return;
    break;
  }
  throw new BrineError('Nothing was changed. To go ahead without a question, add -y.');
}

async function change(session: Session, action: KeyAction, keys: readonly Key[]): Promise<number> {
  const { flags, printer } = session;
  const glob = flags[action];
  const statuses = eligible(action, {
    accepted: flags.includeAccepted ?? flags.includeAll,
    rejected: flags.includeRejected ?? flags.includeAll,
    denied: flags.includeDenied,
  });
  const chosen = matching(keys, glob ?? '*').filter(({ status }) => statuses.includes(status));
  if (chosen.length === 0) {
    const kinds = statuses
      .map((status) => (status === 'pending' ? 'unaccepted' : status))
      .join(' or ');
    const message = `The key glob '${glob ?? '*'}' does not match any ${kinds} keys.`;
    if (glob !== undefined) throw new BrineError(message);
    if (!flags.quiet) printer.remark(message);
  } else {
    const question = `The following keys are going to be ${DONE[action]}:\n${listingText(printer, chosen)}`;
    await confirm(session, question, action !== 'delete');
  }
  const changed = await changeKeys(session, action, chosen);
  if (!flags.quiet) {
    for (const { id } of changed) printer.remark(`Key for minion ${id} ${DONE[action]}.`);
    const after = changed.map(({ id, status }) => ({ id, status: RESULTS[action] ?? status }));
    if (!printer.forPeople) await printKeys(printer, after);
  }
  if (changed.length < chosen.length)
    throw new BrineError('Some keys changed meanwhile, and were left alone.');
  return 0;
}

async function show(
  { flags, config, printer }: Session,
  what: 'finger' | 'print',
  keys: readonly Key[],
): Promise<number> {
  const own = (await loadIdentity(config.pki_dir)).signing.public;
  const all: Listed[] = [
    { id: 'master.pub', status: 'local', detail: what === 'finger' ? fingerprint(own) : own },
    ...keys.map((key) => ({
      ...key,
      detail: what === 'finger' ? fingerprintOf(key) : `${key.signing_key} ${key.curve_key}`,
    })),
  ];
  const glob = flags[what];
  const chosen =
    glob === undefined ? all : matching(glob === 'master.pub' ? all : all.slice(1), glob);
  if (chosen.length === 0) throw new BrineError(`The key glob '${glob}' does not match any keys.`);
  await printKeys(printer, chosen);
  return 0;
}

async function rotate(session: Session): Promise<number> {
  const { printer, flags } = session;
  await confirm(session, "The master's key is going to be replaced.", false);
  const { signing } = await rotateMasterKey(session);
  const detail = fingerprint(signing.public);
  if (!flags.quiet) await printKeys(printer, [{ id: 'master.pub', status: 'local', detail }]);
  return 0;
}

async function generate(id: string, flags: Flags, printer: Printer): Promise<number> {
  const { key, secretPath, publicPath } = await generateKeyFiles(id, flags.genKeysDir ?? '.');
  if (flags.quiet) return 0;
  const finger = fingerprintOf(key);
  if (printer.forPeople) {
    printer.remark(`Made a key for ${id}, with the fingerprint ${finger}
Install ${secretPath} on the minion, as minion.key in its pki_dir.
Accept it on the master, with: brine-key --accept-file ${publicPath}`);
  } else await printer.result(dict({ id, finger, key: secretPath, pub: publicPath }));
  return 0;
}

async function acceptFile(session: Session, key: Key): Promise<number> {
  const { flags, printer } = session;
  const listing = listingText(printer, [{ ...key, detail: fingerprintOf(key) }]);
  await confirm(session, `The following keys are going to be accepted:\n${listing}`, true);
  await acceptInAdvance(session, key);
  if (flags.quiet) return 0;
  printer.remark(`Key for minion ${key.id} accepted.`);
  if (!printer.forPeople) await printKeys(printer, [{ id: key.id, status: 'accepted' }]);
  return 0;
}

async function act(session: Session): Promise<number> {
  const { flags, printer, store } = session;
  const keys = await allKeys(store.db);
  const asked = (name: ByGlob): boolean =>
    flags[name] !== undefined || Boolean(flags[`${name}All`]);
  for (const action of ['accept', 'reject', 'delete'] as const)
    if (asked(action)) return change(session, action, keys);
  for (const what of ['finger', 'print'] as const)
    if (asked(what)) return show(session, what, keys);
  if (flags.rotateMaster) return rotate(session);
  const groups = groupsNamed(flags.list ?? 'all');
  if (!groups) throw new Exit('-l takes accepted, unaccepted, rejected, denied or all', EXIT_USAGE);
  await printKeys(printer, keys, [...groups]);
  return 0;
}

async function main(): Promise<number> {
  const flags = parseFlags();
  const loaded = await loadConfigFor('store', flags.configDir);
  const printer = new Printer(flags, loaded.config);
  if (flags.genKeys !== undefined) return generate(flags.genKeys, flags, printer);
  if (flags.genKeysDir !== undefined) throw new Exit('--gen-keys-dir needs --gen-keys', EXIT_USAGE);
  // Read now, since the master's user may be unable to.
  const offered = flags.acceptFile === undefined ? undefined : readPublicKeyFile(flags.acceptFile);
  const given = { loaded, log: terminalLog(), principal: operator() };
  return withLocalParts(given, (parts) => {
    const session = { ...parts, flags, printer };
    return offered ? acceptFile(session, offered) : act(session);
  });
}

runMain(main, async (cursor) => (await import('./complete-key.ts')).complete(cursor));
