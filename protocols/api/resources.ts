// The six custom resources, as stored. Fields marked "ours" exist only in poolkeeper's CRDs.
import type { Json, JsonObject } from '../json/value.js';
import type { Condition, KubernetesObject, LabelSelector, ObjectReference } from '../kubernetes/object.js';
import type { QueueStatus } from './queue.js';
import type { Reason } from './reasons.js';

/** A reference to a provider or handle as it is read: only the name counts (O2). */
export type LooseReference = Partial<ObjectReference> & { name: string };

export interface ProviderChoice {
  name: string;
  parameterValues?: JsonObject;
}

/** One managed object that a handle is to have. */
export interface Entry {
  name?: string;
  provider: LooseReference;
  template?: JsonObject;
  /** Where old releases of Poolboy recorded the object. Read, never written (H22). */
  reference?: ObjectReference;
}

export type WaitingFor = 'ResourceClaim' | 'Linked ResourceProvider' | 'Resource Definition';

export interface EntryStatus {
  name?: string;
  reference?: ObjectReference;
  waitingFor?: WaitingFor;
  healthy?: boolean;
  ready?: boolean;
  /** Ours, on a handle: for one of `spec.objects`, a hash of the values that it was last written with. */
  valuesHash?: string;
}

export interface ClaimEntryStatus extends EntryStatus {
  provider?: LooseReference;
  state?: JsonObject;
  validationError?: string;
}

/** Templates that give durations. */
export interface LifespanSettings {
  default?: string;
  maximum?: string;
  relativeMaximum?: string;
}

/** Ours. */
export interface AccessRule {
  namespaceSelector: LabelSelector;
  maxClaims?: number;
  maxLifespan?: string;
  priority?: number;
}

/** What an approver is asked to approve: a digest of the request, and the generation at which it was last seen. */
export interface ApprovalRequest {
  digest: string;
  generation: number;
  /** An approval has been seen, and found to cover it. */
  approved?: true;
}

/** Ours: who made a claim, or why its annotation is not believed. It is judged once. */
export interface Claimant {
  name?: string;
  message?: string;
}

export interface ClaimStatus {
  approval?: { state: 'approved' | 'pending' | 'rejected'; message?: string };
  /** Ours: the pool whose `maxTotal` holds the claim back, and while that pool is gone, until when it still does. */
  cappedPool?: { name: string; awaitedUntil?: string };
  claimant?: Claimant;
  conditions?: Condition<Reason>[];
  /** Ours: the price that was fixed at binding. */
  costPerHour?: number;
  healthy?: boolean;
  /** The one free-form field that Poolboy's CRD keeps too, and that a tenant cannot write. */
  kopf?: { approvalRequest?: ApprovalRequest };
  lifespan?: { start?: string; end?: string; firstReady?: string; maximum?: string; relativeMaximum?: string };
  /** Ours: the provider's `outputs`, rendered. Its `secretOutputs` are only in the Secret. */
  outputs?: Record<string, string>;
  /** Ours: the Secret that holds every output. It is there before the claim is ready, if the provider has outputs. */
  outputSecretName?: string;
  provider?: ProviderChoice & { validationErrors?: string[] };
  /** Ours. */
  queue?: QueueStatus;
  ready?: boolean;
  resourceHandle?: LooseReference & { detached?: boolean };
  /** The pool that the handle came from. */
  resourcePool?: { name: string };
  resources?: ClaimEntryStatus[];
  /** Ours: the outputs that only the Secret has. */
  secretOutputNames?: string[];
  /** For each of `spec.resources`, if the spec is left as its manifest has it. */
  templateDefaults?: JsonObject[];
  /** Parameters with a `default.template` whose accepted value the claim gave. */
  overriddenDefaults?: string[];
  summary?: JsonObject;
}

export interface Claim extends KubernetesObject {
  spec: {
    autoDelete?: { when?: string };
    autoDetach?: { when?: string };
    disableCreation?: boolean;
    /** Ours: the claim ends when its `lease-renewed` annotation has not changed for this long. */
    lease?: { duration: string };
    lifespan?: { start?: string; end?: string };
    /** Ours. `NAME-outputs` unless given. */
    outputSecretName?: string;
    /** Ours: the pools to take a handle from, best first. */
    pools?: string[];
    provider?: ProviderChoice;
    resources?: { name?: string; provider?: LooseReference; template?: JsonObject }[];
    /** Ours: how long it may wait in a queue. */
    waitTimeout?: string;
  };
  status?: ClaimStatus;
}

export interface HandleStatus {
  conditions?: Condition<Reason>[];
  healthy?: boolean;
  ready?: boolean;
  resources?: EntryStatus[];
  /** Ours: the `revisions` annotation that this status was worked out under. */
  revisions?: string;
  summary?: JsonObject;
}

export interface Handle extends KubernetesObject {
  spec: {
    lifespan?: LifespanSettings & { end?: string };
    preferenceScore?: number;
    provider?: ProviderChoice;
    resourceAnnotations?: Record<string, string>;
    resourceClaim?: Required<ObjectReference>;
    resourceLabels?: Record<string, string>;
    resourcePool?: Required<ObjectReference>;
    resources?: Entry[];
    vars?: JsonObject;
  };
  status?: HandleStatus;
}

export interface Schedule {
  cron: string;
  duration: string;
  timeZone?: string;
  minAvailable: number;
}

export interface Autoscale {
  maxAvailable: number;
  targetHitRate?: number;
}

/** The size that `autoscale` chose, and all that the pool's next owner needs in order to carry on. */
export interface AutoscaleStatus {
  size: number;
  message: string;
  secondsToReady?: number;
  /** Since when a smaller size would have done. */
  surplusSince?: string;
  /** Counts of claims that fade with time, as they stood at the last claim. */
  arrivals?: { at: string; recent: number; sustained: number };
  /** The share added to the forecast because of misses. */
  margin?: number;
}

/** A run of failures, after which a pool waits before it builds again. */
export interface FailedRounds {
  /** Rounds in a row. Handles that were being built together fail as one round. */
  count: number;
  lastAt: string;
  retryAt: string;
  message: string;
  /** Names the pool's and providers' settings that failed. A change to them ends the wait. */
  revision: string;
}

export interface HealthFailures extends FailedRounds {
  /** The greatest age that a member of the last round had when it was deleted. */
  lastedSeconds: number;
}

/** All but `resourceHandleCount` and `resourceHandles` are ours. */
export interface PoolStatus {
  /** What members without a build annotation are taken to have been built as. */
  assumedBuild?: string;
  autoscale?: AutoscaleStatus;
  conditions?: Condition<Reason>[];
  /** With `maxTotal`: names of handles that may be on their way, and so count against it. */
  creating?: { serial: number; names?: string[] };
  healthFailures?: HealthFailures;
  outdated?: number;
  readinessTimeouts?: FailedRounds;
  /** Members that are as ready as they can be without a claim. `resourceHandleCount.ready` counts only `status.ready`. */
  readyHandles?: number;
  /** Outdated handles that are deleted and not yet replaced; -1 while a replacement is ahead. */
  replacementsDue?: number;
  /** How long its ready members took to get so: the median, as last measured. */
  secondsToReady?: number;
  selector?: string;
  /** With `schedules` or `autoscale`: the minimum in force, and where it comes from. */
  target?: { size: number; reason: 'MinAvailable' | 'Schedule' | 'Autoscale'; message: string };
  /** With `maxTotal`: bound, unbound and terminating handles. */
  total?: number;
  /** With `maxTotal`. */
  waitingClaims?: number;
  resourceHandleCount?: { available?: number; ready?: number };
  resourceHandles?: { name: string; healthy?: boolean; ready?: boolean }[];
}

export interface Pool extends KubernetesObject {
  spec: {
    deleteUnhealthyResourceHandles?: boolean;
    lifespan?: LifespanSettings & { unclaimed?: string };
    maxUnready?: number;
    minAvailable?: number;
    preferenceScore?: number;
    provider?: ProviderChoice;
    resourceAnnotations?: Record<string, string>;
    resourceLabels?: Record<string, string>;
    resources?: Entry[];
    vars?: JsonObject;
    // The rest are ours.
    access?: AccessRule[];
    autoscale?: Autoscale;
    deleteSurplus?: boolean;
    maxAvailable?: number;
    maxTotal?: number;
    paused?: boolean;
    readinessTimeout?: string;
    schedules?: Schedule[];
    updateStrategy?: { type?: 'Keep' | 'RollingReplace'; maxUnavailable?: number | string };
  };
  status?: PoolStatus;
}

export interface Scaling extends KubernetesObject {
  spec: { at?: string; count: number; resourcePool: { name: string } };
  status?: { count?: number; state?: 'waiting' | 'scaling' | 'done' };
}

export interface ResourceWatch extends KubernetesObject {
  spec: { apiVersion: string; kind: string; namespace?: string };
}

export interface Validation {
  checks?: { name: string; check: string }[];
  openAPIV3Schema?: JsonObject;
}

export interface Parameter {
  name?: string;
  required?: boolean;
  allowUpdate?: boolean;
  default?: { template?: string; value?: Json };
  validation?: Validation;
}

export interface Link {
  name: string;
  parameterValues?: JsonObject;
  resourceName?: string;
  templateVars?: { name: string; from: string }[];
  waitFor?: string;
  when?: string;
}

/** One of a provider's `spec.objects`. The three conditions are bare expressions. */
export interface DeclaredObject {
  name: string;
  manifest: JsonObject;
  when?: string;
  readyWhen?: string;
  failedWhen?: string;
}

/** What becomes of a provider's object when its handle ends. */
export interface Deletion {
  order?: 'Parallel' | 'Reverse';
  policy?: 'Delete' | 'Keep';
  timeout?: string;
  wait?: boolean;
}

export interface ProviderSpec {
  /** Ours. */
  access?: AccessRule[];
  /** Ours: whether to take over an object that exists already. */
  adoption?: 'Always' | 'Never';
  approval?: { required?: boolean; pendingMessage?: string };
  /** Ours: publishes a CatalogueEntry. */
  catalogue?: { title?: string; description?: string };
  /** Ours. */
  costPerHour?: number;
  default?: JsonObject;
  /** Ours. */
  deletion?: Deletion;
  disableCreation?: boolean;
  healthCheck?: string;
  lifespan?: LifespanSettings & { unclaimed?: string };
  linkedResourceProviders?: Link[];
  /** Ours: only links reach it. */
  linkOnly?: boolean;
  match?: JsonObject;
  matchIgnore?: string[];
  /** Ours. */
  objects?: DeclaredObject[];
  /** Ours: templates, by name, for what a claimant needs in order to use the environment. */
  outputs?: JsonObject;
  /** Ours: how long before its start a set may take seats. */
  maxLeadTime?: string;
  override?: JsonObject;
  parameters?: Parameter[];
  /** Ours: stops building, trimming, updates and expiry. */
  paused?: boolean;
  readinessCheck?: string;
  /** Ours: JSON Pointers to fields of the managed object that the claim never sees. */
  redactState?: string[];
  /** Ours: refuses list-mode claims, which get round parameter checks. */
  requireParameters?: boolean;
  resourceClaimAnnotations?: Record<string, string>;
  resourceClaimLabels?: Record<string, string>;
  resourceName?: string;
  resourceRequiresClaim?: boolean;
  /** Ours. `Immediate` unless given. */
  rollout?: { type?: 'Immediate' | 'NewOnly' };
  /** Ours: outputs that go only into the claim's Secret. */
  secretOutputs?: JsonObject;
  statusSummaryTemplate?: JsonObject;
  /** The style `eta` is ours. */
  template?: { definition?: JsonObject; enable?: boolean; style?: 'jinja2' | 'eta' };
  /** Ours. `Filters` unless given. */
  updatePolicy?: 'Filters' | 'Apply';
  updateFilters?: { pathMatch: string; allowedOps?: string[] }[];
  validation?: Validation;
  vars?: JsonObject;
}

export interface Provider extends KubernetesObject {
  spec: ProviderSpec;
  /** Ours. */
  status?: { conditions?: Condition<Reason>[] };
}

/** A managed object, of any kind. */
export type State = KubernetesObject & JsonObject;
