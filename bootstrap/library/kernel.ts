// `poolkeeper/kernel`. Nothing that this imports may know claims, pools or templates.
export { dependent } from '../../actors/framework/declarative/declaration.js';
export type {
  Assessment,
  Blueprint,
  Declaration,
  Dependent,
  DependentOptions,
  Found,
} from '../../actors/framework/declarative/declaration.js';
export type { DependentCondition, Summary } from '../../actors/framework/declarative/summary.js';
export type { ObjectEvent } from '../../actors/kernel/events.js';
export type { Difference } from '../../actors/framework/handlers/diff.js';
export type { Essence } from '../../actors/framework/handlers/essence.js';
export type { FieldPath } from '../../actors/framework/handlers/fields.js';
export { ABSENT, PRESENT, type Filter, type Matcher } from '../../actors/framework/handlers/filters.js';
export { allAtOnce, oneByOne, type Order } from '../../actors/framework/handlers/order.js';
export { PermanentError, TemporaryError, type RetryOptions } from '../../actors/framework/handlers/outcome.js';
export type { Cause } from '../../actors/framework/handlers/plan.js';
export type { ControllerBuilder } from '../../actors/framework/operator/builder.js';
export type {
  Cache,
  ChangeContext,
  CycleContext,
  EventContext,
  ObjectContext,
  StopReason,
  TaskContext,
} from '../../actors/framework/operator/context.js';
export type { HandlerOptions, Schedule, Settings, TaskOptions } from '../../actors/framework/operator/definition.js';
export { defineKind, type KindOf, type UntypedObject } from '../../actors/framework/operator/kinds.js';
export type { Fields, Patch } from '../../actors/framework/operator/object-patch.js';
export type { KubernetesApi } from '../../protocols/kubernetes/api.js';
export { ApiError, isAlreadyExists, isConflict, isNotFound } from '../../protocols/kubernetes/errors.js';
export type { Draft, Kind, KubernetesObject, Metadata, ObjectReference } from '../../protocols/kubernetes/object.js';
export type { Logger } from '../../protocols/runtime/log.js';
export { createOperator, type Operator } from './operator.js';
export type { RunningOperator, RunOptions } from './run.js';
