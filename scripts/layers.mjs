// The linter's rule `brine/layers`. docs/architecture.md says what each layer holds.
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';

/** A folder imports only from those that stand before it, types included. So there is no circle. */
export const LAYERS = {
  common: `
    version.ts errors values text async
    regex yaml json network log output python
    process files config trees
    registry template render targeting
    protocol child returners mine schedule pillar
    cli daemon`,
  minion: `
    host
    define public-api
    client enrolment sync sources secrets grains pillar returners
    engine
    functions states
    extensions tree-worker
    context
    link journal jobs schedule beacons
    daemon cli`,
  master: `
    measurements.ts identity.ts control store access
    minions cluster events keys user.ts
    render
    jobs rollouts services
    client output operations
    reactor returners schedule runners
    transports frontends
    master.ts cli`,
};

/** What a package may import of the others. */
const OTHER_PACKAGES = {
  common: [],
  minion: ['@brine/common/'],
  master: [
    '@brine/common/',
    '@brine/minion/context/embed.ts',
    '@brine/minion/context/master-addresses.ts',
  ],
};

const SOURCE = /\/packages\/(\w+)\/src\/([^/]+)/;

/** What is wrong with `file` importing `specifier`, if anything. */
export function faultOfImport(file, specifier) {
  const [, name, from] = SOURCE.exec(file);
  if (specifier.startsWith('@brine/')) {
    const isAllowed = OTHER_PACKAGES[name].some((start) => specifier.startsWith(start));
    return isAllowed ? undefined : `${name} may not import ${specifier}`;
  }
  const [, target, to] =
    (specifier.startsWith('.') && SOURCE.exec(resolve(dirname(file), specifier))) || [];
  if (to === undefined) return undefined;
  if (target !== name) return `import another package as @brine/${target}`;
  const order = LAYERS[name].trim().split(/\s+/);
  const unlisted = [from, to].find((folder) => !order.includes(folder));
  if (unlisted) return `give ${unlisted} a place in scripts/layers.mjs`;
  return order.indexOf(to) > order.indexOf(from)
    ? `${from} may not import from ${to}, which is a later layer`
    : undefined;
}

const layers = {
  create(context) {
    function check(node) {
      const fault = node.source && faultOfImport(context.filename, String(node.source.value));
      if (fault) context.report({ node, message: fault });
    }
    return {
      Program(node) {
        if (existsSync(context.filename.replace(/\.ts$/, '')))
          context.report({
            node,
            message: 'a module is a file or a folder: move this to its index.ts',
          });
      },
      ImportDeclaration: check,
      ImportExpression: check,
      TSImportType: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
    };
  },
};

export default { meta: { name: 'brine' }, rules: { layers } };
