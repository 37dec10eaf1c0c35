// The libraries' native code. A package has it beside the pack, where the launcher keeps it open for
// as long as it runs, and has the libraries' JavaScript in the pack.
import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { patch, root } from '../bundle.mjs';
import { notice } from '../notices.mjs';
import { output } from './system.mjs';

/** By file name: where npm puts it, and the library's own loader, with what takes its place. */
const ADDONS = {
  // The library's other builds need a newer glibc than RHEL 8 has.
  'zeromq.node': {
    installed: (arch) => `zeromq/build/linux/${arch}/node/glibc-127-Release/addon.node`,
    file: /zeromq\/lib\/load-addon\.js$/,
    loader: /^const loader_1 = [^]*^const addon = .*/m,
    instead: (load) => `const addon = ${load};`,
  },
  'libsql.node': {
    installed: (arch) => `@libsql/linux-${arch}-gnu/index.node`,
    file: /node_modules\/libsql\/index\.js$/,
    loader: /^const \{ load, currentTarget \}[^]*?^\}$/m,
    instead: (load) => `const requireNative = () => ${load};`,
  },
  'xattr.node': {
    installed: (arch) => `@napi-rs/xattr-linux-${arch}-gnu/xattr.linux-${arch}-gnu.node`,
    file: /@napi-rs\/xattr\/index\.js$/,
    loader: /^[^]*^module\.exports = nativeBinding$/m,
    instead: (load) => `const nativeBinding = ${load};\nmodule.exports = nativeBinding;`,
  },
};

export const ADDON_PLUGINS = Object.entries(ADDONS).map(([name, { file, loader, instead }]) =>
  patch(name, file, (source) => {
    if (!loader.test(source)) throw new Error(`the library no longer loads ${name} as it did`);
    return source.replace(loader, instead(`brineBuild.loadAddon('${name}')`));
  }),
);

export const ADDON_NOTICE = notice(
  'Native code',
  `zeromq.node, libsql.node and xattr.node are the unchanged builds of the npm packages zeromq,
libsql and @napi-rs/xattr. zeromq.node includes libzmq (MPL-2.0, https://github.com/zeromq/libzmq)
and libsodium (ISC, https://libsodium.org). libsql.node includes SQLite (public domain). The
sources of the last two add-ons list the Rust crates that they include.`,
);

/** The path of each add-on for `arch`, by file name. Another processor's are installed in `scratch`. */
export async function findAddons(arch, scratch) {
  const within = (folder) =>
    Object.entries(ADDONS).map(([name, { installed }]) => [
      name,
      `${folder}/node_modules/${installed(arch)}`,
    ]);
  if (within(root).every(([, path]) => existsSync(path))) return new Map(within(root));
  mkdirSync(scratch);
  for (const name of ['package.json', 'package-lock.json'])
    copyFileSync(root + name, `${scratch}/${name}`);
  const platform = ['--os=linux', `--cpu=${arch}`, '--libc=glibc'];
  await output(['npm', 'ci', '--prefix', scratch, '--omit=dev', '--ignore-scripts', ...platform], {
    cwd: scratch,
  });
  return new Map(within(scratch));
}
