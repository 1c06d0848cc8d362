// Suites on real servers. Where those cannot be had, a suite says so and is skipped, or fails under CI=true.
import { afterAll, beforeAll, describe, inject, it } from 'vitest';
import { Cluster } from './cluster.js';
import type {} from './global-setup.js';

export * from './index.js';

/** A suite on the shared control plane. Keep apart from other suites by namespace, and by API group. */
export function describeCluster(title: string, body: (cluster: Cluster) => void): void {
  const shared = inject('controlPlane');
  if (!shared) throw new Error('describeCluster works only in spec/cluster/');
  if ('missing' in shared) return describeMissing(title, shared.missing);
  describe(title, () => {
    const cluster = new Cluster(shared.address);
    beforeAll(async () => void (await cluster.open()));
    afterAll(() => cluster.removeOwnCrds().finally(() => cluster.close()));
    body(cluster);
  });
}

/** Stands in for a suite whose program is missing. `howToGet` gives the advice. */
export function describeMissing(title: string, advice: string): void {
  describe(title, () => {
    it('needs a program that is missing', ({ skip }) => {
      if (process.env.CI === 'true') throw new Error(advice);
      console.warn(`Skipped "${title}". ${advice}`);
      skip(advice);
    });
  });
}
