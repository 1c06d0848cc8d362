// `poolkeeper/testing`: what poolkeeper's own specs run on.
export type { Kernel } from '../../actors/kernel/kernel.js';
export type { ShardedGroup } from '../../actors/sharding/sharded-group.js';
export type { Schema } from '../../protocols/kubernetes/crd-schema.js';
export type { Verb } from '../../protocols/kubernetes/replies.js';
export type { ScalePaths } from '../../protocols/testing/api/kinds.js';
export type { RequestInfo } from '../../protocols/testing/api/router.js';
export type { TransportOptions } from '../../protocols/testing/api/transport.js';
export type { Installable } from './installable.js';
export { MemoryNetwork } from '../../protocols/testing/memory-network.js';
export { serve, type ServedApi } from '../../protocols/testing/api/serve.js';
export { MemoryApiServer } from '../../protocols/testing/api/server.js';
export type { Fault, KindOptions, MemoryTransport, RecordedRequest } from '../../protocols/testing/api/server.js';
export { ManualClock } from '../../protocols/testing/manual-clock.js';
export { seededRandom, type Random } from '../../protocols/runtime/random.js';
export { Harness } from './harness.js';
export type { HarnessOptions, LogLine, PostedEvent, ReplicaOptions, TestReplica } from './harness.js';
