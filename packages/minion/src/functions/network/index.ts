import type { ModuleDoc } from '@brine/common/registry/registry.ts';

export * from './arithmetic.ts';
export * from './interfaces.ts';
export * from './names.ts';
export * from './routes.ts';
export * from './reach.ts';
export * from './sockets.ts';

export const moduleDoc: ModuleDoc = {
  summary:
    "A host's interfaces, addresses, routes and sockets, whether it can reach another host, and arithmetic on addresses.",
  example: `
brine '*' network.ip_addrs cidr=10.0.0.0/8
brine '*' network.default_route inet
brine '*' network.connect localhost 5432`,
  guide: 'network.md',
  differences: [
    "`network.interface`, `interface_ip` and `hw_addr` fail for an unknown interface. Salt returns the error's text as the value.",
  ],
};
