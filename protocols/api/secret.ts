import type { KubernetesObject } from '../kubernetes/object.js';

export const SECRET = { apiVersion: 'v1', kind: 'Secret' } as const;

export interface Secret extends KubernetesObject {
  /** In base64. */
  data?: Record<string, string>;
}
