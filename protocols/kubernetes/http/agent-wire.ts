// HTTP through one of Node's agents, which is how libraries offer tunnels through HTTP and SOCKS proxies.
import http from 'node:http';
import https from 'node:https';
import { hostOf, isConnectionLost, type Fate, type Wire, type WireListener, type WireRequest } from './wire.js';

export class AgentWire implements Wire {
  constructor(
    private readonly origin: URL,
    private readonly agent: http.Agent,
  ) {}

  send({ method, target, headers, body }: WireRequest, listener: WireListener): () => void {
    const { origin, agent } = this;
    // Without it Node sends the body of a DELETE unframed, and the server ignores the preconditions.
    const length = body !== undefined && { 'Content-Length': Buffer.byteLength(body) };
    const outgoing = (origin.protocol === 'https:' ? https : http).request({
      method,
      headers: { ...(headers as http.OutgoingHttpHeaders), ...length },
      agent,
      hostname: hostOf(origin),
      port: origin.port,
      path: target,
    });
    let [isConnected, isOver] = [false, false];
    const finish = (tell: () => void): void => {
      if (isOver) return;
      isOver = true;
      tell();
    };
    const fail = (error: Error, fate: Fate): void => finish(() => listener.failed(error, fate));
    outgoing.on('socket', (socket) => {
      isConnected = !socket.connecting;
      if (!isConnected) socket.once('encrypted' in socket ? 'secureConnect' : 'connect', () => (isConnected = true));
    });
    outgoing.on('response', (incoming) => {
      incoming.setEncoding('utf8');
      incoming.on('error', (error) => fail(error, 'unknown'));
      incoming.on('data', (text: string) => isOver || listener.data(text));
      incoming.on('end', () => finish(() => listener.ended()));
      if (!isOver) listener.began(incoming.statusCode ?? 0, incoming.headers['retry-after']);
    });
    outgoing.on('error', (error) => {
      const isStale = outgoing.reusedSocket && isConnectionLost(error);
      fail(error, isStale ? 'stale' : isConnected ? 'unknown' : 'unsent');
    });
    outgoing.end(body);
    return () => finish(() => outgoing.destroy());
  }

  closeIdle(): void {
    for (const sockets of Object.values(this.agent.freeSockets)) {
      // Taken out at once: the agent itself would hand out a closed socket until its `close` event.
      for (const socket of [...(sockets ?? [])]) socket.destroy().emit('agentRemove');
    }
  }
}
