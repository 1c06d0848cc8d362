// `poolkeeper/testing`: what poolkeeper's own specs run on.
export { MemoryNetwork } from '../../protocols/testing/memory-network.js';
export { serve } from '../../protocols/testing/api/serve.js';
export { MemoryApiServer } from '../../protocols/testing/api/server.js';
export type { Fault, KindOptions, MemoryTransport, RecordedRequest } from '../../protocols/testing/api/server.js';
export { ManualClock } from '../../protocols/testing/manual-clock.js';
export { seededRandom } from '../../protocols/runtime/random.js';
export { Harness } from './harness.js';
export type { HarnessOptions, LogLine, PostedEvent, ReplicaOptions, TestReplica } from './harness.js';
