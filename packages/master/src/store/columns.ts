import type { ColumnDefinitionBuilder as Column } from 'kysely';

export const required = (column: Column): Column => column.notNull();
