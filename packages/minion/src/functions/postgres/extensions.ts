import { scalarText } from '@brine/common/values/schemas.ts';
import {
  dropExtension,
  dropParameters,
  findExtension,
  installParameters,
  installSteps,
} from '../../host/postgres/extensions.ts';
import { named, reader, succeeds, writer } from './define.ts';

const EXTENSION = 'The extension, such as `pgcrypto`.';

export const is_installed_extension = reader(
  'Whether an extension is installed in the database `maintenance_db`.',
  named(EXTENSION),
  async (psql, { name }) => (await findExtension(psql, name)) !== undefined,
);

export const create_extension = writer(
  'Install an extension in the database `maintenance_db`, or move or upgrade one that is there.',
  { name: scalarText.describe(EXTENSION), ...installParameters },
  async (psql, args) =>
    succeeds(
      psql.transaction(...installSteps(args.name, await findExtension(psql, args.name), args)),
    ),
);

export const drop_extension = writer(
  'Drop an extension from the database `maintenance_db`. By default, the objects that depend on it are dropped too.',
  { name: scalarText.describe(EXTENSION), ...dropParameters },
  (psql, args) => succeeds(dropExtension(psql, args.name, args)),
);
