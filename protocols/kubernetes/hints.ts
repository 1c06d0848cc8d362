// Words the failures that come of a wrong address or a wrong authority, so that each says what to check.
import { messageOf } from '../runtime/log.js';

const CHECK_SERVER = "check the kubeconfig's server, or --server";
const CHECK_AUTHORITY = "check the kubeconfig's certificate-authority, or --certificate-authority";
const UNTRUSTED = /^(SELF_SIGNED_CERT|DEPTH_ZERO_SELF_SIGNED|UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)|CERT_SIGNATURE_FAIL)/;
const NOT_TLS = /^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)$/;

/** Why no answer came from `origin`. */
export function describeSilence(failure: unknown, origin: string): string {
  // A host with several addresses fails with an AggregateError, whose own message is empty.
  const error: unknown = failure instanceof AggregateError ? failure.errors[0] : failure;
  const code = String((error as NodeJS.ErrnoException | undefined)?.code);
  if (NOT_TLS.test(code)) return `the server does not speak TLS (${origin}); for the port and scheme, ${CHECK_SERVER}`;
  return `${messageOf(error)} (${origin})${UNTRUSTED.test(code) ? `; ${CHECK_AUTHORITY}` : ''}`;
}

/** For an answer that is not the API server's. */
export function describeStranger(what: string, origin: string | undefined): string {
  return origin ? `${what} (${origin}); if that is not the API server's address, ${CHECK_SERVER}` : what;
}
