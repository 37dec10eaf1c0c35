import * as z from 'zod';

export const fileClientKeys = {
  file_client: z.enum(['remote', 'local']).default('remote'),
};
