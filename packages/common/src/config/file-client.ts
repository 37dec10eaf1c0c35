import * as z from 'zod';

export const fileClientKeys = {
  file_client: z.enum(['remote', 'local']).default('remote'),
  file_cache_max_mb: z.int().min(0).default(1024),
};
