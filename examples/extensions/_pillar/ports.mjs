import { definePillar, z } from 'brine';

// ext_pillar:
//   - ports: {first: 8000, services: [web, api]}
export default definePillar({
  args: { first: z.int(), services: z.array(z.string()) },
  fetch: ({ first, services }) => ({
    ports: new Map(services.map((service, i) => [service, first + i])),
  }),
});
