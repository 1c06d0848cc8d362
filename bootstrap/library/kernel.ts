// `poolkeeper/kernel`. Nothing that this imports may know claims, pools or templates.
export type {
  AdmissionContext,
  AdmissionOptions,
  Faults,
  MutationContext,
  Operation,
} from '../../actors/framework/admission.js';
export type { ControllerBuilder } from '../../actors/framework/definition/builder.js';
export type * from '../../actors/framework/definition/context.js';
export { dependent } from '../../actors/framework/definition/declaration.js';
export type * from '../../actors/framework/definition/declaration.js';
export { allAtOnce, oneByOne } from '../../actors/framework/definition/definition.js';
export type {
  Due,
  HandlerOptions,
  Lookups,
  Name,
  Order,
  Schedule,
  Settings,
  TaskOptions,
  WatchOptions,
} from '../../actors/framework/definition/definition.js';
export { PermanentError, TemporaryError, type RetryOptions } from '../../actors/framework/definition/outcome.js';
export type { ProbeKind } from '../../actors/framework/lifecycle.js';
export type { Manifest } from '../../actors/framework/manifests/crd.js';
export type { Grant, Verb } from '../../actors/framework/manifests/rbac.js';
export type { WebhookAddress } from '../../actors/framework/manifests/webhooks.js';
export * from '../../actors/framework/object/built-in.js';
export type { Difference, Essence } from '../../actors/framework/object/essence.js';
export type { CheckedPath, FieldOf, FieldPath, Paths } from '../../actors/framework/object/fields.js';
export { ABSENT, PRESENT, type Filter, type Matcher, type Selector } from '../../actors/framework/object/filters.js';
export { defineKind } from '../../actors/framework/object/kinds.js';
export type {
  CustomObject,
  CustomResource,
  KindOf,
  ObjectOf,
  PrinterColumn,
  Resource,
  ResourceNames,
  UntypedObject,
} from '../../actors/framework/object/kinds.js';
export type { Fields, Patch } from '../../actors/framework/object/object-patch.js';
export type { Child } from '../../actors/framework/object/ownership.js';
export type { RecordPlaces } from '../../actors/framework/object/records.js';
export type { SchemaIssue, SchemaResult, StandardSchema } from '../../actors/framework/object/schema.js';
export type { TerminalError } from '../../actors/kernel/errors.js';
export type { ObjectEvent } from '../../actors/kernel/events.js';
export type { LeaseName } from '../../actors/sharding/election.js';
export type { PatchOperation } from '../../protocols/json/diff.js';
export type { Json, JsonObject } from '../../protocols/json/value.js';
export type * from '../../protocols/kubernetes/api.js';
export { ApiError, isAlreadyExists, isConflict, isNotFound } from '../../protocols/kubernetes/errors.js';
export type { StatusCause, StatusDetails } from '../../protocols/kubernetes/errors.js';
export type {
  Condition,
  Draft,
  DraftMetadata,
  Kind,
  KubernetesObject,
  Metadata,
  ObjectReference,
  OwnerReference,
} from '../../protocols/kubernetes/object.js';
export type { FieldManager } from '../../protocols/kubernetes/managed-fields.js';
export type { Clock, Timer } from '../../protocols/runtime/clock.js';
export type { Lane, Priority, PriorityBoost } from '../../protocols/runtime/limiter.js';
export type { LogFields, Logger } from '../../protocols/runtime/log.js';
export type { Counter, Histogram, Labels, Metrics, Series } from '../../protocols/runtime/metrics.js';
export type { Belonging } from '../../protocols/runtime/shares.js';
export type { Env } from '../env.js';
export type { ManifestOptions } from './installable.js';
export { createOperator, type Operator } from './operator.js';
export type { RunningOperator, RunOptions, WebhookOptions } from './run.js';
