// HTTP/1.1 straight on sockets: one write for a request, and one callback for each read. node:http spends over twice
// the CPU on an exchange, in streams and events that nothing here needs (`npm run bench -- client`).
import { validateHeaderValue } from 'node:http';
import net from 'node:net';
import tls from 'node:tls';
import { ResponseReader } from './response-reader.js';
import { hostOf, IDLE_MS, isConnectionLost, type Wire, type WireListener, type WireRequest } from './wire.js';

export type TlsOptions = Pick<tls.ConnectionOptions, 'ca' | 'cert' | 'key' | 'servername' | 'rejectUnauthorized'>;

interface Connection {
  readonly socket: net.Socket;
  /** `fresh` while it carries its first exchange. */
  state: 'connecting' | 'fresh' | 'kept';
  exchange?: Exchange;
}

interface Exchange {
  readonly listener: WireListener;
  readonly reader: ResponseReader;
}

const TCP_KEEP_ALIVE_MS = 1000;
/** Every read is decoded before its callback returns, so all sockets share this. */
const READ_BUFFER = Buffer.allocUnsafeSlow(64 * 1024);

export class DirectWire implements Wire {
  readonly #origin: URL;
  readonly #tls?: tls.ConnectionOptions;
  /** The most recently used comes last and is taken first, so that those that are not needed time out. */
  readonly #idle: Connection[] = [];
  /** Lets further connections skip most of the handshake. */
  #session?: Buffer;

  constructor(origin: URL, { ca, cert, key, servername, rejectUnauthorized }: TlsOptions = {}) {
    this.#origin = origin;
    if (origin.protocol !== 'https:') return;
    const host = hostOf(origin);
    this.#tls = {
      secureContext: tls.createSecureContext({ ca, cert, key }),
      servername: servername ?? (net.isIP(host) ? undefined : host),
      ...(rejectUnauthorized !== undefined && { rejectUnauthorized }),
    };
  }

  send(request: WireRequest, listener: WireListener): () => void {
    const text = textOf(request, this.#origin.host);
    const connection = this.#idle.pop() ?? this.#open(text);
    const exchange: Exchange = {
      listener,
      reader: new ResponseReader({
        began: (code, retryAfter) => connection.exchange === exchange && listener.began(code, retryAfter),
        data: (part) => connection.exchange === exchange && listener.data(part),
      }),
    };
    connection.exchange = exchange;
    if (connection.state === 'kept') connection.socket.ref().write(text);
    return () => void (connection.exchange === exchange && this.#close(connection));
  }

  closeIdle(): void {
    for (const { socket } of this.#idle.splice(0)) socket.destroy();
  }

  /** Nothing is written before the server's certificate has been accepted. */
  #open(firstRequest: string): Connection {
    const callback = (length: number): boolean => (this.#read(connection, READ_BUFFER.subarray(0, length)), true);
    const port = Number(this.#origin.port || (this.#tls ? 443 : 80));
    const options = { host: hostOf(this.#origin), port, onread: { buffer: READ_BUFFER, callback } };
    const socket = this.#tls ? tls.connect({ ...options, ...this.#tls, session: this.#session }) : net.connect(options);
    const connection: Connection = { socket, state: 'connecting' };
    socket.setNoDelay().setKeepAlive(true, TCP_KEEP_ALIVE_MS).setTimeout(IDLE_MS);
    socket.once(this.#tls ? 'secureConnect' : 'connect', () => {
      connection.state = 'fresh';
      socket.write(firstRequest);
    });
    socket.on('session', (session: Buffer) => (this.#session = session));
    socket.on('timeout', () => connection.exchange || this.#close(connection));
    socket.on('error', (error) => this.#fail(connection, error));
    socket.on('end', () => {
      connection.exchange?.reader.closed();
      if (connection.exchange?.reader.isComplete) this.#finish(connection, connection.exchange);
      else this.#fail(connection, hungUp());
    });
    socket.on('close', () => this.#fail(connection, hungUp()));
    return connection;
  }

  #read(connection: Connection, bytes: Buffer): void {
    const { exchange } = connection;
    // A server that speaks out of turn, as with a 408, is about to close.
    if (!exchange) return this.#close(connection);
    const error = exchange.reader.read(bytes);
    if (error) this.#fail(connection, error);
    else if (exchange.reader.isComplete && connection.exchange) this.#finish(connection, exchange);
  }

  #finish(connection: Connection, { reader, listener }: Exchange): void {
    // A refusal can come before the whole request has left.
    if (reader.keepsAlive && connection.socket.writableLength === 0) {
      connection.state = 'kept';
      connection.exchange = undefined;
      connection.socket.unref();
      this.#idle.push(connection);
    } else this.#close(connection);
    listener.ended();
  }

  #fail(connection: Connection, error: Error): void {
    const { exchange, state } = connection;
    this.#close(connection);
    if (!exchange) return;
    if (state !== 'kept') this.#session = undefined;
    const isStale = state === 'kept' && !exchange.reader.hasBegun && isConnectionLost(error);
    exchange.listener.failed(error, state === 'connecting' ? 'unsent' : isStale ? 'stale' : 'unknown');
  }

  #close(connection: Connection): void {
    const index = this.#idle.indexOf(connection);
    if (index >= 0) this.#idle.splice(index, 1);
    connection.exchange = undefined;
    connection.socket.destroy();
  }
}

function textOf({ method, target, headers, body }: WireRequest, host: string): string {
  if (!/^\/[!-~]*$/.test(target)) throw new Error('the path has characters that are not escaped');
  let head = `${method} ${target} HTTP/1.1\r\nHost: ${host}\r\n`;
  for (const name in headers) {
    const values = headers[name]!;
    for (const value of typeof values === 'object' ? values : [values]) {
      validateHeaderValue(name, value);
      head += `${name}: ${value}\r\n`;
    }
  }
  return `${head}${body === undefined ? '' : `Content-Length: ${Buffer.byteLength(body)}\r\n`}\r\n${body ?? ''}`;
}

const hungUp = (): Error => Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
