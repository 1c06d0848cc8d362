// `poolkeeper/testing`: what poolkeeper's own specs run on.
export { MemoryNetwork } from '../../protocols/bus/memory-network.js';
export { serve } from '../../protocols/kubernetes/memory/serve.js';
export { MemoryApiServer } from '../../protocols/kubernetes/memory/server.js';
export type { Fault, KindOptions, MemoryTransport, RecordedRequest } from '../../protocols/kubernetes/memory/server.js';
export { ManualClock } from '../../protocols/runtime/manual-clock.js';
export { seededRandom } from '../../protocols/runtime/random.js';
export { Harness } from './harness.js';
export type { HarnessOptions, LogLine, PostedEvent, ReplicaOptions, TestReplica } from './harness.js';
