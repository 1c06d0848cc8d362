// CloudEvents 1.0 over HTTP, in structured mode.

export interface CloudEvent<Data = object> {
  readonly specversion: '1.0';
  /** The same whenever the event is sent again. */
  readonly id: string;
  readonly source: string;
  readonly type: string;
  readonly subject: string;
  readonly time: string;
  readonly datacontenttype: 'application/json';
  readonly data: Data;
}

/** Resolves once the receiver has accepted the event. */
export type PostEvent = (event: CloudEvent, signal?: AbortSignal) => Promise<void>;

const TIMEOUT_MS = 10_000;

/** Its errors never name the URL, whose path or query may be a secret. */
export function httpReceiver(url: URL, token?: string): PostEvent {
  const headers = {
    'content-type': 'application/cloudevents+json',
    ...(token && { authorization: `Bearer ${token}` }),
  };
  return async (event, signal) => {
    const response = await fetch(url, {
      method: 'POST',
      headers,
      body: JSON.stringify(event),
      // A redirect would turn the POST into a GET, whose success would pass for a delivery.
      redirect: 'manual',
      signal: AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(signal ? [signal] : [])]),
    }).catch((error: Error & { cause?: NodeJS.ErrnoException }) => {
      throw new Error(
        `The receiver of events did not answer: ${error.cause?.code ?? error.cause?.message ?? error.name}`,
      );
    });
    await response.body?.cancel();
    if (!response.ok) throw new Error(`The receiver of events answered with status ${response.status}`);
  };
}
