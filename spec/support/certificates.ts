import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** Writes a certificate and its key to the folder, and gives their paths. */
export function selfSigned(folder: string, name: string, subjectAltName: string) {
  const [cert, key] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
  const request = `req -x509 -nodes -days 1 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=${name}`.split(' ');
  const rest = ['-addext', `subjectAltName=${subjectAltName}`, '-out', cert, '-keyout', key];
  execFileSync('openssl', [...request, ...rest], { stdio: 'pipe' });
  return { cert, key };
}
