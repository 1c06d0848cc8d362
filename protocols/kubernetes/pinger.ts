// Asks whether the API server is still there, without making a request: HTTP/2's PING frame, which client-go also
// uses, on a connection of its own. TCP keep-alive would only reach the nearest load balancer.
import { once } from 'node:events';
import type { ClientHttp2Session, SecureClientSessionOptions } from 'node:http2';

export class Pinger {
  #session: ClientHttp2Session | undefined;
  #speaksHttp2 = true;

  constructor(
    private readonly origin: string,
    private readonly tls: SecureClientSessionOptions,
  ) {}

  /** Rejects if the connection fails, or the other end has no HTTP/2. It sets no deadline. */
  async ping(): Promise<void> {
    if (!this.#speaksHttp2) throw new Error('the server does not speak HTTP/2');
    const kept = this.#session;
    const session = kept && !kept.closed && !kept.destroyed ? kept : await this.#open();
    await new Promise<void>((resolve, reject) => session.ping((error) => (error ? reject(error) : resolve())));
  }

  close(): void {
    this.#session?.destroy();
  }

  async #open(): Promise<ClientHttp2Session> {
    const { connect } = await import('node:http2');
    this.close();
    const session = (this.#session = connect(this.origin, this.tls));
    session.unref();
    session.on('error', ({ code }: NodeJS.ErrnoException) => {
      if (code === 'ERR_SSL_TLSV1_ALERT_NO_APPLICATION_PROTOCOL') this.#speaksHttp2 = false;
    });
    await Promise.race([once(session, 'connect'), once(session, 'close')]);
    if (!session.destroyed && session.alpnProtocol !== 'h2') {
      this.#speaksHttp2 = false;
      session.destroy();
    }
    return session;
  }
}
