// Serves an operator's admission handlers over TLS, and picks up a renewed certificate without a restart.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { createServer, type Server } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { requestIn, type AdmissionRequest, type AdmissionResponse } from '../../actors/framework/admission.js';
import { parseJson } from '../../actors/framework/object/records.js';
import { messageOf, type Logger } from '../../protocols/runtime/log.js';

export type Admit = (request: AdmissionRequest, signal: AbortSignal) => Promise<AdmissionResponse>;

export interface WebhookServerOptions {
  readonly port: number;
  /** All addresses if undefined. */
  readonly host: string | undefined;
  readonly certDir: string;
  readonly isReady: () => boolean;
  readonly log: Logger;
}

/** A review holds two objects, and the API server takes none over 3 MiB. */
const MAX_REVIEW_BYTES = 7 * 2 ** 20;
const REQUEST_TIMEOUT_MS = 30_000;
const RELOAD_MS = 10_000;

/** @param handlers by path */
export async function serveWebhooks(
  handlers: ReadonlyMap<string, Admit>,
  options: WebhookServerOptions,
): Promise<Server> {
  const { port, host, certDir, isReady, log } = options;
  const load = async (): Promise<{ cert: string; key: string }> => ({
    cert: await readFile(join(certDir, 'tls.crt'), 'utf8'),
    key: await readFile(join(certDir, 'tls.key'), 'utf8'),
  });
  const answer = async (message: IncomingMessage, signal: AbortSignal): Promise<[number, string]> => {
    const admit = handlers.get(message.url!.split('?', 1)[0]!);
    if (!admit) return [404, 'There is no such webhook'];
    if (message.method !== 'POST') return [405, 'A review is sent with POST'];
    if (!message.headers['content-length']) return [411, 'A review needs a Content-Length'];
    if (Number(message.headers['content-length']) > MAX_REVIEW_BYTES) return [413, 'A review holds at most 7 MiB'];
    if (!isReady()) return [503, 'The operator is starting'];
    const request = requestIn(parseJson(await text(message)));
    if (!request) return [400, 'The body is not an AdmissionReview'];
    const response = await admit(request, signal);
    return [200, JSON.stringify({ apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response })];
  };

  let server: Server;
  try {
    server = createServer({ ...(await load()), requestTimeout: REQUEST_TIMEOUT_MS }, (message, response) => {
      const abort = new AbortController();
      response.on('close', () => response.writableEnded || abort.abort());
      answer(message, abort.signal).then(
        ([code, body]) =>
          response.writeHead(code, { 'Content-Type': code === 200 ? 'application/json' : 'text/plain' }).end(body),
        () => response.destroy(),
      );
    });
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new Error(
      `Cannot serve webhooks on port ${port} with the tls.crt and tls.key in ${certDir}: ${messageOf(error)}`,
      { cause: error },
    );
  }
  const reloading = setInterval(() => {
    load()
      .then((pair) => server.setSecureContext(pair))
      .catch((error) => log.warn({ certDir }, `The webhooks keep their old certificate: ${messageOf(error)}`));
  }, RELOAD_MS).unref();
  return server.on('close', () => clearInterval(reloading));
}
