import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** Writes a certificate and its key to the folder, and gives their paths. With a signer it is not self-signed. */
export function selfSigned(
  folder: string,
  name: string,
  subjectAltName: string,
  signer?: { cert: string; key: string },
) {
  const [cert, key] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
  const request = `req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=${name}`.split(' ');
  const rest = ['-addext', `subjectAltName=${subjectAltName}`, '-out', cert, '-keyout', key];
  if (signer) rest.push('-CA', signer.cert, '-CAkey', signer.key);
  execFileSync('openssl', [...request, ...rest], { stdio: 'pipe' });
  return { cert, key };
}

/** A server's certificate for 127.0.0.1, from an intermediate authority under a root that is not handed out. */
export function issuedByIntermediate(folder: string) {
  const intermediate = selfSigned(folder, 'intermediate', 'DNS:intermediate', selfSigned(folder, 'root', 'DNS:root'));
  return { ...selfSigned(folder, 'issued', 'IP:127.0.0.1', intermediate), ca: intermediate.cert };
}
