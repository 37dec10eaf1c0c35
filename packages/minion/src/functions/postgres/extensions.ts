import { scalarText } from '@brine/common/values/schemas.ts';
import {
  dropExtension,
  dropParameters,
  findExtension,
  installParameters,
  installSteps,
} from '../../host/postgres/extensions.ts';
import { named, reader, succeeds, writer } from './define.ts';

export const is_installed_extension = reader(
  'Whether a database has an extension.',
  named,
  async (psql, { name }) => (await findExtension(psql, name)) !== undefined,
);

export const create_extension = writer(
  'Install, move or upgrade an extension.',
  { name: scalarText, ...installParameters },
  async (psql, args) =>
    succeeds(
      psql.transaction(...installSteps(args.name, await findExtension(psql, args.name), args)),
    ),
);

export const drop_extension = writer(
  'Drop an extension, and by default what depends on it.',
  { name: scalarText, ...dropParameters },
  (psql, args) => succeeds(dropExtension(psql, args.name, args)),
);
