import type { ModuleDoc } from '@brine/common/registry/registry.ts';

export * from './available.ts';
export * from './changing.ts';
export * from './inspect.ts';
export * from './installed.ts';
export * from './repositories.ts';

export const moduleDoc: ModuleDoc = {
  summary: 'Install, remove and ask about packages and their repositories, with apt or dnf.',
  example: `
brine '*' pkg.version openssl
brine '*' pkg.list_upgrades
brine '*' pkg.install curl refresh=True`,
  guide: 'packages.md#packages',
  differences: [
    'A package name that starts or ends with `-` is refused. Salt passes it to apt, which reads it as an option or as a removal.',
  ],
};
