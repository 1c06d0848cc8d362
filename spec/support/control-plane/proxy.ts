// A TCP proxy on loopback that can go silent without closing, as a load balancer does when it forgets a connection.
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

export interface Proxy {
  readonly url: string;
  /** How many connections it has accepted. */
  readonly connections: number;
  /** Swallows everything on open connections for good, and on new ones until `resume`. */
  silence(): void;
  /** Resets open connections, and new ones until `resume`. */
  refuse(): void;
  resume(): void;
  close(): void;
}

export async function startProxy(target: string): Promise<Proxy> {
  const { hostname, port, protocol } = new URL(target);
  const sockets = new Set<Socket>();
  let [connections, isSilent, isRefusing] = [0, false, false];
  const keep = (socket: Socket): Socket => {
    sockets.add(socket);
    return socket.on('error', () => undefined).on('close', () => sockets.delete(socket));
  };
  const server = createServer({ noDelay: true }, (client) => {
    connections++;
    if (isRefusing) keep(client).resetAndDestroy();
    else if (isSilent) keep(client).resume();
    else
      keep(client)
        .pipe(keep(connect({ host: hostname, port: Number(port), noDelay: true })))
        .pipe(client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `${protocol}//127.0.0.1:${(server.address() as AddressInfo).port}`,
    get connections() {
      return connections;
    },
    silence() {
      isSilent = true;
      for (const socket of sockets) socket.unpipe().resume();
    },
    refuse() {
      isRefusing = true;
      for (const socket of sockets) socket.destroy();
    },
    resume: () => void (isSilent = isRefusing = false),
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
