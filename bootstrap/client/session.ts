import type { Names } from '../../protocols/api/names.js';
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import type { Runtime } from '../../protocols/runtime/runtime.js';
import type { Feeds } from './feeds.js';

/** What a client shares with the environments and bookings that it hands out. */
export interface Session {
  readonly api: KubernetesApi;
  readonly names: Names;
  readonly runtime: Runtime;
  readonly feeds: Feeds;
  /** The value of a label on what this client makes, by which one watch follows all of it. */
  readonly id: string;
  /** Aborts when the client is closed. */
  readonly closed: AbortSignal;
  warn(text: string): void;
}

export const clientLabel = ({ domain }: Names): string => `${domain}/client`;
/** An annotation that is new for each call, and tells an object that the call made from a namesake. */
export const requestAnnotation = ({ domain }: Names): string => `${domain}/request-id`;
