import type { Names } from '../../protocols/api/names.js';
import type { ProviderChoice } from '../../protocols/api/resources.js';
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';

/** An installation that is ready to be loaded. */
export interface Target {
  readonly kind: 'cluster' | 'bus';
  /** For the report. */
  readonly description: string;
  readonly api: KubernetesApi;
  readonly names: Names;
  readonly provider: ProviderChoice;
  readonly pool?: string;
  /** Known only if the pool is the run's own. */
  readonly poolSize?: number;
  /** A few of those that its replicas have logged. */
  readonly errors?: ReadonlySet<string>;
  /** What is amiss besides the run's claims and their handles. Empty once everything has settled. */
  unsettled?(): string[];
  /** Starts a measurement. The result gives the share of the time since in which each thread was busy. */
  meterThreads?(): () => Record<string, number>;
  close(): Promise<void>;
}
