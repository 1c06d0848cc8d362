import type { Kind, KubernetesObject } from '../kubernetes/object.js';
import type { ProviderSpec } from './resources.js';

export const REVISION: Kind = { apiVersion: 'apps/v1', kind: 'ControllerRevision' };

/** A provider and all that it links to, as they were at one time. */
export interface Snapshot {
  readonly provider: string;
  readonly hash: string;
  /** By name. */
  readonly specs: Readonly<Record<string, ProviderSpec>>;
}

export interface Revision extends KubernetesObject {
  readonly revision: number;
  readonly data: Snapshot;
}
