export * from '@brine/common/api/bind-arguments.ts';
