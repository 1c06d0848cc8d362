// Trusts what a Go program such as kubectl would. Node by itself knows nothing of the system's trust store, and takes
// only a self-signed certificate for an authority.
import { readFile } from 'node:fs/promises';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';

/** As PEM. */
export interface Certificates {
  ca?: string;
  cert?: string;
  key?: string;
}

/** Reading a whole trust store takes a tenth of a second or more, and NATS may be dialled five times a second. */
let last: { readonly inputs: string; readonly context: SecureContext } | undefined;

export async function secureContextOf({ ca, cert, key }: Certificates): Promise<SecureContext> {
  if (ca) return createSecureContext({ ca, cert, key, allowPartialTrustChain: true });
  const inputs = JSON.stringify([cert, key, process.env.SSL_CERT_FILE, process.env.SSL_CERT_DIR]);
  if (last?.inputs !== inputs)
    last = { inputs, context: await secureContextOf({ ca: await defaultAuthorities(), cert, key }) };
  return last.context;
}

/** Node's own and NODE_EXTRA_CA_CERTS stay trusted, and are all there is in an image without a trust store. */
async function defaultAuthorities(): Promise<string> {
  const { systemCertsAsync } = await import('system-ca');
  const extra = readFile(process.env.NODE_EXTRA_CA_CERTS ?? '', 'utf8');
  const found = await Promise.all([systemCertsAsync(), extra].map((reading) => reading.catch(() => [])));
  return [...new Set([...rootCertificates, ...found.flat()])].join('\n');
}

/** From Base64 if that is given, else from the file. */
export async function pem(data: string | undefined, path: string | undefined): Promise<string | undefined> {
  if (data) return Buffer.from(data, 'base64').toString();
  return path ? readFile(path, 'utf8') : undefined;
}
