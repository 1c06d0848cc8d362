// Starts the one control plane that all cluster specs share. Vitest runs this only if one of them is to run.
import type { TestProject } from 'vitest/node';
import type { ClusterAddress } from './cluster.js';
import { ServersMissing, startControlPlane } from './control-plane.js';

declare module 'vitest' {
  export interface ProvidedContext {
    controlPlane: { address: ClusterAddress } | { missing: string };
  }
}

export default async function setup(project: TestProject): Promise<(() => Promise<void>) | undefined> {
  try {
    const plane = await startControlPlane();
    project.provide('controlPlane', { address: plane.address });
    return () => plane.stop();
  } catch (error) {
    if (!(error instanceof ServersMissing)) throw error;
    project.provide('controlPlane', { missing: error.message });
    return undefined;
  }
}
