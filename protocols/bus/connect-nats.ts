import type { Runtime } from '../runtime/runtime.js';
import type { Bus } from './bus.js';
import type { NatsBusOptions } from './nats-options.js';

/**
 * Loads the NATS client, which a standalone replica never pays for, and returns a bus that keeps connecting until it
 * is closed. It does not wait for a server.
 */
export async function connectNats(options: NatsBusOptions, runtime: Runtime): Promise<Bus> {
  if (options.servers.length === 0) throw new Error('A NATS bus needs at least one server');
  const { NatsBus } = await import('./nats-bus.js');
  return new NatsBus(options, runtime);
}
