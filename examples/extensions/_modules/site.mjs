import { defineFunction, z } from 'brine';

export const url = defineFunction({
  summary: "A service's address on this host.",
  args: { service: z.string(), secure: z.boolean().default(true) },
  effect: 'pure',
  async run({ service, secure }, { id, call }) {
    const port = await call('pillar.get', [`ports:${service}`], { default: 443 });
    return `${secure ? 'https' : 'http'}://${id}:${Number(port)}/`;
  },
});
