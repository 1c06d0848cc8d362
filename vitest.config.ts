import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

// Many specs wait on servers, so even two cores are worth three workers.
const WORKERS = Math.max(3, availableParallelism() - 1);
const SLOW = /simulation|installed|image|demo|examples|resilience|quota-pools|console/;

/** A slow file that started last would leave the other workers idle. */
class SlowFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => (SLOW.test(moduleId.split('/spec/').at(-1)!) ? 0 : 1);
    return (await super.sort(files)).sort((one, other) => rank(one) - rank(other));
  }
}

export default defineConfig({
  test: {
    maxWorkers: WORKERS,
    // With a lower minimum the pool can end an idle worker twice, which crashes the run.
    minWorkers: WORKERS,
    sequence: { sequencer: SlowFirst },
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
