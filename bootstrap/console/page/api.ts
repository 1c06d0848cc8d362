// Requests to the console's server. The token is kept in the origin's storage and not in a cookie, which the browser
// would send to every other port of this machine as well.
import type { Actions, Refusal } from '../wire.js';

const TOKEN = 'token';
/** Longer than the client waits for an operator. */
const ACTION_MS = 120_000;
const READ_MS = 10_000;

export class Refused extends Error {
  constructor(
    /** 0 if no answer came. */
    readonly status: number,
    readonly refusal: Refusal,
  ) {
    super(refusal.message);
  }
}

/** Moves a token out of the address, so that it gets into no bookmark or screenshot. */
export function takeToken(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get(TOKEN);
  if (!token) return;
  localStorage.setItem(TOKEN, token.replace(/[^\w-]/g, ''));
  history.replaceState(null, '', location.pathname + location.search);
}

export async function ask<T>(path: string, body?: object): Promise<T> {
  const response = await fetch(`/api/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { Authorization: `Bearer ${localStorage.getItem(TOKEN)}`, 'Content-Type': 'application/json' },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(body ? ACTION_MS : READ_MS),
  }).catch(() => {
    throw new Refused(0, { message: 'The console does not answer. Is "poolkeeper console" still running?' });
  });
  if (!response.ok) throw new Refused(response.status, (await response.json()) as Refusal);
  return (await response.json()) as T;
}

export const perform = <Name extends keyof Actions>(
  name: Name,
  request: Parameters<Actions[Name]>[0],
): Promise<Awaited<ReturnType<Actions[Name]>>> => ask(`actions/${name}`, request);
