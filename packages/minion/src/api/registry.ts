export * from '@brine/common/api/registry.ts';
