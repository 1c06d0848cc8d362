import { Kernel } from '../../../actors/kernel/kernel.js';
import { addQuotaPools } from '../../../actors/quota/index.js';
import { ShardedGroup } from '../../../actors/sharding/sharded-group.js';
import type { Bus } from '../../../protocols/bus/bus.js';
import { KubernetesClient } from '../../../protocols/kubernetes/client.js';
import type { Transport } from '../../../protocols/kubernetes/transport.js';
import type { Runtime } from '../../../protocols/runtime/runtime.js';

/** A started kernel that serves quota pools and nothing else. Without a bus it owns everything. */
export function quotaReplica(identity: string, transport: Transport, runtime: Runtime, bus?: Bus) {
  const api = new KubernetesClient(transport, runtime);
  const group = new ShardedGroup({ runtime, bus, identity });
  const kernel = new Kernel({ api, group, runtime, reporter: { component: 'poolkeeper', instance: identity } });
  addQuotaPools(kernel);
  const started = kernel.start();
  const stop = async () => {
    await kernel.stop();
    await bus?.close();
    api.close();
  };
  return { kernel, group, started, stop };
}
