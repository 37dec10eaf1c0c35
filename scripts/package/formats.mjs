// Each function makes one package in `folder` from `tree`, its own copy of the staged tree, and gives
// its file's name.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { filesIn, packagingFile, ROLES } from './stage.mjs';
import { fillIn, output, writeFile } from './system.mjs';

/** xz's default level takes minutes, and saves a few megabytes. */
const XZ_LEVEL = 2;

/** dpkg and rpm both sort `1.0.0~rc.1` before `1.0.0`. */
const packageVersion = ({ version }) => version.replaceAll('-', '~');

/** The newest glibc that a native file of the tree asks for. */
function glibcNeeded(tree) {
  const natives = filesIn(`${tree}/usr/lib/brine`).filter((name) => name.endsWith('node'));
  const minors = natives.flatMap((name) =>
    readFileSync(`${tree}/usr/lib/brine/${name}`, 'latin1').match(/(?<=\0GLIBC_2\.)\d+/g),
  );
  return `2.${Math.max(...minors)}`;
}

async function deb(tree, folder, release) {
  const { node, maintainer, date } = release;
  const VERSION = `${packageVersion(release)}-1`;
  const changelog = `brine (${VERSION}) stable; urgency=medium\n\n  * See CHANGELOG.md.\n\n -- ${maintainer}  ${date.toUTCString().replace('GMT', '+0000')}\n`;
  writeFile(`${tree}/usr/share/doc/brine/changelog.Debian.gz`, gzipSync(changelog, { level: 9 }));
  writeFile(`${tree}/usr/share/lintian/overrides/brine`, packagingFile('deb/lintian-overrides'));
  renameSync(`${tree}/usr/share/zsh/site-functions`, `${tree}/usr/share/zsh/vendor-completions`);
  const files = filesIn(tree);
  const md5 = (name) =>
    createHash('md5')
      .update(readFileSync(`${tree}/${name}`))
      .digest('hex');
  const lines = (top, line) =>
    files
      .filter((name) => name.startsWith(top))
      .map(line)
      .join('');
  const bytes = files.reduce((sum, name) => sum + statSync(`${tree}/${name}`).size, 0);
  const fields = {
    VERSION,
    ARCHITECTURE: node.deb,
    MAINTAINER: maintainer,
    KILOBYTES: Math.ceil(bytes / 1024),
    GLIBC: glibcNeeded(tree),
    NODE: node.version,
  };
  writeFile(`${tree}/DEBIAN/control`, fillIn(packagingFile('deb/control'), fields));
  writeFile(
    `${tree}/DEBIAN/conffiles`,
    lines('etc/', (name) => `/${name}\n`),
  );
  writeFile(
    `${tree}/DEBIAN/md5sums`,
    lines('usr/', (name) => `${md5(name)}  ${name}\n`),
  );
  for (const script of ['postinst', 'prerm', 'postrm'])
    writeFile(`${tree}/DEBIAN/${script}`, packagingFile(`deb/${script}`), 0o755);
  const name = `brine_${VERSION}_${node.deb}.deb`;
  const compression = ['-Zxz', `-z${XZ_LEVEL}`];
  await output([
    'dpkg-deb',
    '--root-owner-group',
    ...compression,
    '--build',
    tree,
    `${folder}/${name}`,
  ]);
  return name;
}

async function rpm(tree, folder, release) {
  const { node, maintainer } = release;
  const fields = {
    VERSION: packageVersion(release),
    MAINTAINER: maintainer.replaceAll('%', '%%'),
    NODE: node.version,
  };
  const top = `${tree}.rpmbuild`;
  writeFile(`${top}/brine.spec`, fillIn(packagingFile('rpm/brine.spec'), fields));
  const name = `brine-${fields.VERSION}-1.${node.rpm}.rpm`;
  const macros = {
    _topdir: top,
    _tmppath: top,
    _dbpath: `${top}/db`,
    _rpmdir: folder,
    _rpmfilename: name,
    _binary_payload: `w${XZ_LEVEL}T0.xzdio`,
    staged: tree,
  };
  const defines = Object.entries(macros).map(([key, value]) => `--define=${key} ${value}`);
  await output(['rpmbuild', '-bb', `--target=${node.rpm}-linux`, ...defines, `${top}/brine.spec`]);
  return name;
}

/** Laid out as a prefix such as /usr/local is, so that unpacking it never replaces a config. */
async function tar(tree, folder, { node, version, date }) {
  const top = `brine-${version}-linux-${node.arch}`;
  renameSync(`${tree}/usr`, `${tree}/${top}`);
  mkdirSync(`${tree}/${top}/share/brine`);
  renameSync(`${tree}/etc`, `${tree}/${top}/share/brine/etc`);
  // These name the programs without a path, and systemd then looks in /usr/local/bin too.
  for (const unit of ROLES.map((role) => `brine-${role}.service`)) {
    rmSync(`${tree}/${top}/lib/systemd/system/${unit}`);
    writeFile(`${tree}/${top}/lib/systemd/system/${unit}`, packagingFile(unit));
  }
  const uniform = [
    '--sort=name',
    '--owner=root:0',
    '--group=root:0',
    `--mtime=${date.toISOString()}`,
  ];
  await output(['tar', ...uniform, '-czf', `${folder}/${top}.tar.gz`, '-C', tree, top]);
  return `${top}.tar.gz`;
}

export const FORMATS = {
  deb: { program: 'dpkg-deb', build: deb },
  rpm: { program: 'rpmbuild', build: rpm },
  tar: { program: 'tar', build: tar },
};
