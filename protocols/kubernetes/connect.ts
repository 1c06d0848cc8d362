import { systemClock, type Clock } from '../runtime/clock.js';
import { messageOf } from '../runtime/log.js';
import { Credentials } from './credentials.js';
import { HttpTransport } from './http-transport.js';
import { ConnectError, findTarget, type TargetOptions } from './kubeconfig.js';
import type { Transport } from './transport.js';

export { ConnectError };

export interface ConnectOptions extends TargetOptions {
  /** Decides when credentials are read again. */
  readonly clock?: Clock;
}

export interface Connection {
  readonly transport: Transport;
  readonly server: string;
  /** The context's namespace, or the Pod's. */
  readonly namespace?: string;
  readonly context?: string;
  readonly inCluster: boolean;
}

/** Reads configuration and credentials, and fails with a ConnectError if either is unusable. It sends no request. */
export async function connect(options: ConnectOptions = {}): Promise<Connection> {
  const target = await findTarget(options);
  const { cluster, namespace, context, inCluster } = target;
  const credentials = new Credentials(target, options.clock ?? systemClock);
  try {
    await credentials.current();
  } catch (error) {
    throw new ConnectError(`Cannot load the credentials for ${cluster.server}: ${messageOf(error).split('\n')[0]}`);
  }
  const { server } = cluster;
  return { transport: new HttpTransport(server, credentials), server, namespace, context, inCluster };
}
