process.argv[2] = `bench/${process.argv[2]}.ts`;
await import('./run.mjs');
