export {
  db_alter,
  db_create,
  db_exists,
  db_list,
  db_remove,
  schema_create,
  schema_exists,
  schema_get,
  schema_list,
  schema_remove,
} from './databases.ts';
export { create_extension, drop_extension, is_installed_extension } from './extensions.ts';
export { has_privileges, privileges_grant, privileges_revoke } from './privileges.ts';
export { psql_query, version } from './query.ts';
export {
  group_create,
  group_remove,
  group_update,
  role_get,
  user_create,
  user_exists,
  user_list,
  user_remove,
  user_update,
} from './roles.ts';
