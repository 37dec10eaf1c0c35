// Both kinds of worker need most of the minion's code, so they share one bundle.
void (process.argv[2] === 'tree' ? import('./tree-worker.ts') : import('../jobs/worker.ts'));
