import { isAbsolute } from 'node:path';
import { quote } from 'shlex';
import * as z from 'zod';
import { BrineError } from '@brine/common/errors/error.ts';
import { noEffect, type Arguments } from '@brine/common/registry/bind-arguments.ts';
import { oneOrMany, scalarText } from '@brine/common/values/schemas.ts';
import { findUser } from '../accounts/lookup.ts';
import { commandRunner, type Command, type CommandResult } from '../command.ts';
import { bytesOf } from '../files/content.ts';
import { expandHome, isFile } from '../files/status.ts';
import type { Fetch, Host } from '../host.ts';
import { oneLine, optionalName, unlessBlank } from '../parameters.ts';
import { withPrivateFile } from '../private-file.ts';
import { withoutSecrets, type Address } from './address.ts';

/** An address, revision, branch or key, which git must not take for an option. */
export const gitWord = oneLine.pipe(
  z.string().regex(/^[^-]/, 'it cannot be empty or start with -'),
);

export const gitFolder = scalarText.refine(isAbsolute, 'expected an absolute path');

export const localParameters = {
  user: optionalName.describe(
    'The user who runs git, and so owns the files that it creates. Without it, the user that Brine runs as.',
  ),
  password: noEffect,
  output_encoding: optionalName.describe(
    "The encoding in which git's output is read, such as `latin-1`. Without it, UTF-8.",
  ),
};

export const networkParameters = {
  ...localParameters,
  identity: unlessBlank(oneOrMany(scalarText)).describe(
    'The private SSH key with which to reach a remote: an absolute path or a `salt://` address. Of a list, each is tried in turn.',
  ),
  https_user: unlessBlank(oneLine).describe('The user name for an HTTPS remote.'),
  https_pass: unlessBlank(oneLine).describe(
    'The password or token for `https_user`. It is not saved in the repository.',
  ),
};
export type GitOptions = Partial<Arguments<typeof networkParameters>>;

const SSH =
  'ssh -oStrictHostKeyChecking=accept-new -oPasswordAuthentication=no -oKbdInteractiveAuthentication=no';
const HELPER = `!printf 'username=%s\\npassword=%s\\n' "$BRINE_GIT_USER" "$BRINE_GIT_PASSWORD"; :`;

/** Passes credentials through the environment, for their host only, and disables other helpers. */
function credentialFlags(address: Address | undefined): string[] {
  if (!address?.credentials) return [];
  const key = `credential.${/^\w+:\/\/[^/]*/.exec(address.url)?.[0]}.helper`;
  return ['-c', `${key}=`, '-c', `${key}=${HELPER}`];
}

/** What a `Git` needs to reach another repository. */
export interface Remote {
  readonly address?: Address | undefined;
  /** For an `identity` in the state tree. */
  readonly fetch: Fetch;
}

/** Runs git in one folder, as one user. */
export class Git {
  private constructor(
    private readonly options: GitOptions,
    private readonly start: (command: Command) => Promise<CommandResult>,
    private readonly remote: Remote | undefined,
    readonly folder: string,
  ) {}

  static async open(
    host: Host,
    folder: string,
    options: GitOptions,
    remote?: Remote,
  ): Promise<Git> {
    const { user, password } = remote?.address?.credentials ?? {};
    const start = await commandRunner(host, {
      runas: options.user,
      cwd: '/',
      rstrip: false,
      output_encoding: options.output_encoding,
      env: {
        GIT_TERMINAL_PROMPT: '0',
        // Or `status` would write to the index in a dry run.
        GIT_OPTIONAL_LOCKS: '0',
        ...(user !== undefined && { BRINE_GIT_USER: user, BRINE_GIT_PASSWORD: password ?? '' }),
      },
    });
    return new Git(options, start, remote, folder);
  }

  /** The same git, run from `/`, for commands that precede the folder's creation. */
  outside(): Git {
    return new Git(this.options, this.start, this.remote, '/');
  }

  attempt(args: readonly string[], flags: readonly string[] = []): Promise<CommandResult> {
    const login = credentialFlags(this.remote?.address);
    return this.start(['git', '-C', this.folder, ...login, ...flags, ...args]);
  }

  static outputOf({ retcode, stdout, stderr }: CommandResult, args: readonly string[]): string {
    if (retcode === 0) return stdout.replace(/\n$/, '');
    throw new BrineError(
      withoutSecrets(`Command 'git ${args.join(' ')}' failed: ${(stderr || stdout).trim()}`),
    );
  }

  async run(...args: string[]): Promise<string> {
    return Git.outputOf(await this.attempt(args), args);
  }

  /** The output of a command, or undefined if it fails. */
  async ask(...args: string[]): Promise<string | undefined> {
    const { retcode, stdout } = await this.attempt(args);
    return retcode === 0 ? stdout.trimEnd() : undefined;
  }

  async #withIdentity(
    identity: string,
    args: readonly string[],
  ): Promise<CommandResult | undefined> {
    const using = (path: string): Promise<CommandResult> =>
      this.attempt(args, ['-c', `core.sshCommand=${SSH} -i ${quote(path)}`]);
    if (!identity.startsWith('salt://')) {
      const path = expandHome(identity);
      if (!isAbsolute(path)) throw new BrineError(`identity '${path}' is not an absolute path`);
      return isFile(path) ? using(path) : undefined;
    }
    const file = await this.remote?.fetch(identity);
    const owner = this.options.user === undefined ? undefined : await findUser(this.options.user);
    return file && withPrivateFile({ content: bytesOf(file), mode: 0o400, owner }, using);
  }

  /** Runs a command that reaches a remote, with each `identity` in turn until one works. */
  async connect(...args: string[]): Promise<string> {
    const { identity: identities = [] } = this.options;
    if (identities.length === 0) return this.run(...args);
    let last: CommandResult | undefined;
    for (const identity of identities) {
      last = (await this.#withIdentity(identity, args)) ?? last;
      if (last?.retcode === 0) break;
    }
    if (last) return Git.outputOf(last, args);
    throw new BrineError(`The following identity file(s) were not found: ${identities.join(', ')}`);
  }
}
