// `poolkeeper/kernel`. Nothing that this imports may know claims, pools or templates.
export { dependent } from '../../actors/framework/definition/declaration.js';
export type {
  Assessment,
  Blueprint,
  Declaration,
  Dependent,
  DependentOptions,
  DependentCondition,
  Found,
  Summary,
} from '../../actors/framework/definition/declaration.js';
export type { ObjectEvent } from '../../actors/kernel/events.js';
export type { Difference } from '../../actors/framework/object/essence.js';
export type { Essence } from '../../actors/framework/object/essence.js';
export type { FieldPath } from '../../actors/framework/object/fields.js';
export { ABSENT, PRESENT, type Filter, type Matcher } from '../../actors/framework/object/filters.js';
export { allAtOnce, oneByOne, type Order } from '../../actors/framework/definition/definition.js';
export { PermanentError, TemporaryError, type RetryOptions } from '../../actors/framework/definition/outcome.js';
export type { Cause } from '../../actors/framework/definition/context.js';
export type { ControllerBuilder } from '../../actors/framework/definition/builder.js';
export type {
  Cache,
  ChangeContext,
  ContextLogger,
  CycleContext,
  EventContext,
  ObjectContext,
  StopReason,
  TaskContext,
} from '../../actors/framework/definition/context.js';
export type { HandlerOptions, Schedule, Settings, TaskOptions } from '../../actors/framework/definition/definition.js';
export { defineKind, type KindOf, type UntypedObject } from '../../actors/framework/object/kinds.js';
export type { Fields, Patch } from '../../actors/framework/object/object-patch.js';
export type { KubernetesApi } from '../../protocols/kubernetes/api.js';
export { ApiError, isAlreadyExists, isConflict, isNotFound } from '../../protocols/kubernetes/errors.js';
export type { Draft, Kind, KubernetesObject, Metadata, ObjectReference } from '../../protocols/kubernetes/object.js';
export type { Logger } from '../../protocols/runtime/log.js';
export { createOperator, type Operator } from './operator.js';
export type { RunningOperator, RunOptions } from './run.js';
