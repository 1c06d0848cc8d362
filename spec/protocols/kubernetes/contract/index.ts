// What the in-memory API and a real API server must agree on. Both run it through the same client.
import { describe } from 'vitest';
import type { KubernetesApi } from '../../../../protocols/kubernetes/api.js';
import { applying } from './applying.js';
import { deleting } from './deleting.js';
import { reading } from './reading.js';
import { shaping } from './shaping.js';
import { setStage } from './stage.js';
import { writing } from './writing.js';

export function apiContract(client: () => KubernetesApi): void {
  const stage = setStage(client);
  describe.concurrent('the API contract', () => {
    // The slowest come first, so that the others run while those wait for the real controllers.
    for (const part of [deleting, reading, writing, shaping, applying]) part(stage);
  });
}
