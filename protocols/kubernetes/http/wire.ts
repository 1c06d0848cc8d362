// Carries HTTP exchanges to one origin over kept connections. A wire sets no deadline and repeats nothing.

export interface WireRequest {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** The path and query, escaped. */
  readonly target: string;
  /** Without `Host` and `Content-Length`, which the wire adds. */
  readonly headers: Readonly<Record<string, string | readonly string[]>>;
  readonly body?: string;
}

/** `unsent`: the server cannot have seen the request. `stale`: a kept connection turned out to be dead. */
export type Fate = 'unsent' | 'stale' | 'unknown';

/** `ended` and `failed` are each the last call. None is made before `send` has returned. */
export interface WireListener {
  began(code: number, retryAfter: string | undefined): void;
  /** Whole characters. */
  data(text: string): void;
  ended(): void;
  failed(error: unknown, fate: Fate): void;
}

export interface Wire {
  /** Throws if the request cannot be put in HTTP. The result closes its connection, unless the exchange is over. */
  send(request: WireRequest, listener: WireListener): () => void;
  closeIdle(): void;
}

/** Below the idle limits of the API server (90 s) and of common load balancers (60 s), so that we close first. */
export const IDLE_MS = 50_000;

export function isConnectionLost(error: unknown): boolean {
  return ['ECONNRESET', 'EPIPE'].includes((error as NodeJS.ErrnoException).code ?? '');
}

/** Without the brackets of an IPv6 address. */
export function hostOf(origin: URL): string {
  return origin.hostname.replace(/^\[|\]$/g, '');
}
