import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { which } from '@brine/common/process/which.ts';
import { dict } from '@brine/common/values/value.ts';
import { SALT_VERSION, VERSION } from '@brine/common/version.ts';
import { findGroup, findUser } from '../../host/accounts/lookup.ts';
import { ask, type Collector } from './collector.ts';

export const identity: Collector = ({ id, config }) => {
  const { PATH = '', SHELL = '/bin/sh' } = process.env;
  return {
    id,
    server_id: createHash('sha256').update(id).digest().readUInt32BE(28) % 2 ** 31,
    master: config.master,
    append_domain: config.append_domain,
    saltversion: SALT_VERSION.join('.'),
    saltversioninfo: [...SALT_VERSION],
    saltpath: __dirname,
    brineversion: VERSION,
    pid: process.pid,
    path: PATH,
    systempath: PATH.split(':'),
    shell: SHELL,
  };
};

export const account: Collector = async () => {
  const [uid, gid] = [process.geteuid?.() ?? 0, process.getegid?.() ?? 0];
  const [user, group] = await Promise.all([findUser(uid), findGroup(gid)]);
  return { username: user?.name ?? '', uid, groupname: group?.name ?? '', gid };
};

/** Apart from the others, as it fails once the folder has been removed. */
export const workingFolder: Collector = () => ({ cwd: process.cwd() });

/** The release that Salt's own packages carry, for a host without Python. */
const BUNDLED_MINOR = 10;

/** Trees choose package names by these. The minor version is in the name of the system's program. */
export const python: Collector = () => {
  const program = which('/usr/bin/python3');
  const minor = program && /3\.(\d+)$/.exec(realpathSync.native(program))?.[1];
  return {
    pythonexecutable: program,
    pythonversion: [3, Number(minor ?? BUNDLED_MINOR), 0, 'final', 0],
  };
};

export const locale: Collector = async () => {
  const { LC_ALL, LC_CTYPE, LANG } = process.env;
  const [language = '', encoding] = (LC_ALL || LC_CTYPE || LANG || 'C').split(/[.@]/);
  return {
    locale_info: dict({
      defaultlanguage: ['C', 'POSIX'].includes(language) ? 'en_US' : language,
      defaultencoding: encoding?.replace(/^utf-?8$/i, 'UTF-8') ?? 'UTF-8',
      detectedencoding: 'utf-8',
      // Intl is slow to load, and says GMT+1 where the system says CET.
      timezone: (await ask('date', '+%Z')) ?? 'unknown',
    }),
  };
};
