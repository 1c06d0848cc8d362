// Quota pools, their claims, and the built-in kinds that they touch, as plain JSON (Q1, Q2, Q39).
import type { Condition, KubernetesObject, LabelSelector } from '../kubernetes/object.js';

/** Resource name to quantity, as stored. */
export type ResourceList = Record<string, string | number>;

export interface QuotaSpec {
  hard?: ResourceList;
  scopes?: string[];
  scopeSelector?: { matchExpressions?: { scopeName: string; operator: string; values?: string[] }[] };
}

export interface LedgerEntry {
  name: string;
  namespace: string;
  uid: string;
  claims?: ResourceList;
}

export interface QuotaPoolStatus {
  observedGeneration?: number;
  namespaces?: string[];
  namespaceCount?: number;
  /** The ledger, by namespace. */
  claims?: Record<string, LedgerEntry[]>;
  claimCount?: number;
  allocation?: { hard?: ResourceList; used?: ResourceList; available?: ResourceList; overused?: ResourceList };
  exhaustions?: Record<string, { available?: string | number; requesting?: string | number }>;
  conditions?: Condition[];
}

export interface QuotaPool extends KubernetesObject {
  spec: {
    quota: QuotaSpec;
    selectors?: LabelSelector[];
    defaults?: ResourceList;
    config?: { defaultsZero?: boolean; orderedQueue?: boolean; deleteBoundResources?: boolean };
  };
  status?: QuotaPoolStatus;
}

export interface QuotaClaimStatus {
  observedGeneration?: number;
  pool?: { name: string; uid: string };
  conditions?: Condition[];
  /** What readers written for Capsule 0.10 to 0.12 look at (Q59). */
  condition?: Condition;
}

export interface QuotaClaim extends KubernetesObject {
  metadata: KubernetesObject['metadata'] & { namespace: string };
  spec: { pool?: string; claim?: ResourceList };
  status?: QuotaClaimStatus;
}

export interface ResourceQuota extends KubernetesObject {
  spec?: QuotaSpec;
  status?: { hard?: ResourceList; used?: ResourceList };
}

export interface Namespace extends KubernetesObject {
  status?: { phase?: string };
}
