// The NATS client's socket transport, less three faults: it leaks the socket of an attempt that times out, it does not
// tell TLS which host it dialled, and it takes no secure context.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createConnection, isIP, type Socket } from 'node:net';
import { connect as connectTls, type TLSSocket } from 'node:tls';
import type { ConnectionOptions, NatsConnection } from 'nats';
import { NatsConnectionImpl, setTransportFactory } from 'nats/lib/src/nats-base-client.js';
import { NodeTransport } from 'nats/lib/src/node_transport.js';
import { secureContextOf } from '../runtime/tls.js';

type Address = { hostname: string; port: number };

export function connectToServer(options: ConnectionOptions): Promise<NatsConnection> {
  setTransportFactory({ factory: () => new SocketTransport() });
  return NatsConnectionImpl.connect(options);
}

class SocketTransport extends NodeTransport {
  #host = '';

  override async dial({ hostname, port }: Address): Promise<Socket> {
    this.#host = hostname.replace(/^\[|\]$/g, '');
    return this.#opening(createConnection({ host: this.#host, port, noDelay: true }), 'connect');
  }

  override async tlsFirst(address: Address): Promise<TLSSocket> {
    await this.dial(address);
    return this.startTLS();
  }

  /** The files are read each time, so that they can be rotated. */
  override async startTLS(): Promise<TLSSocket> {
    // The client has taken every listener off the socket, and an error without one would end the process.
    const socket = this.socket.on('error', () => undefined);
    const { caFile, certFile, keyFile } = this.options.tls ?? {};
    const [ca, cert, key] = await Promise.all(
      [caFile, certFile, keyFile].map(async (path) => path && readFile(path, 'utf8')),
    );
    const secureContext = await secureContextOf({ ca, cert, key });
    if (socket.destroyed) throw socket.errored ?? new Error('The server closed the connection');
    const host = this.#host;
    return this.#opening(
      connectTls({ socket, host, servername: isIP(host) ? undefined : host, secureContext }),
      'secureConnect',
    );
  }

  override close(error?: Error): Promise<void> {
    if (!this.connected) this.socket?.destroy(error);
    return super.close(error);
  }

  async #opening<S extends Socket>(socket: S, event: string): Promise<S> {
    // An error between two steps of the opening shows in the next one.
    this.socket = socket.on('error', () => undefined);
    await once(socket, event);
    return socket;
  }
}
