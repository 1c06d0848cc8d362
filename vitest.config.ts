import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // Many specs wait on servers, so even two cores are worth three workers.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    // Loading the operator anew for each file would double the time. So a spec must undo what it does to its process.
    isolate: false,
    projects: [
      { test: { name: 'unit', include: ['spec/**/*.spec.ts'], exclude: ['spec/cluster/**'], testTimeout: 30_000 } },
      {
        test: {
          name: 'cluster',
          include: ['spec/cluster/**/*.spec.ts'],
          testTimeout: 120_000,
          hookTimeout: 180_000,
          globalSetup: ['spec/support/control-plane/global-setup.ts'],
        },
      },
    ],
  },
});
