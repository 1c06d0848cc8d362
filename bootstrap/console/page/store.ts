// What the page knows of the cluster. It asks for changes twice a second, which holds no connection open: a browser
// allows only six to one server, over all its tabs.
import { useSyncExternalStore } from 'react';
import type { ClaimRow, Overview, Update } from '../wire.js';
import { ask, Refused, takeToken } from './api.js';

const POLL_MS = 500;

interface Known {
  readonly link: 'live' | 'lost' | 'locked';
  /** Newest first. */
  readonly claims: readonly ClaimRow[];
  readonly overview?: Overview;
  /** By the API server's clock, in whole seconds. */
  readonly now: number;
}

let known: Known = { link: 'live', claims: [], now: Date.now() };
let version = 0;
let polling = Promise.resolve();
const claims = new Map<string, ClaimRow>();
const listeners = new Set<() => void>();
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

function take(update: Update): Known {
  if (update.isWhole) claims.clear();
  for (const uid of update.goneUids) claims.delete(uid);
  for (const row of update.claims) claims.set(row.uid, row);
  version = update.version;
  const hasChanged = update.isWhole || update.claims.length + update.goneUids.length > 0;
  return {
    link: 'live',
    claims: hasChanged
      ? [...claims.values()].sort((a, b) => b.createdAt - a.createdAt || byName(a.name, b.name))
      : known.claims,
    overview: update.overview ?? known.overview,
    now: Math.floor(update.now / 1000) * 1000,
  };
}

async function poll(): Promise<void> {
  try {
    known = take(await ask<Update>(`update?since=${version}`));
  } catch (error) {
    // The next answer may come from another process, whose versions are its own.
    version = 0;
    known = { ...known, link: error instanceof Refused && error.status === 401 ? 'locked' : 'lost' };
  }
  for (const listener of listeners) listener();
}

/** Asks now. Answers are taken one at a time, so that an older one cannot overtake a newer. */
export const refresh = (): Promise<void> => (polling = polling.then(poll));

export function follow(): void {
  takeToken();
  addEventListener('hashchange', takeToken);
  document.addEventListener('visibilitychange', () => void refresh());
  const loop = (): void => void refresh().then(() => setTimeout(loop, POLL_MS));
  loop();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useKnown = <Part extends keyof Known>(part: Part): Known[Part] =>
  useSyncExternalStore(subscribe, () => known[part]);

/** For the screens, which are shown only once there is one. */
export const useOverview = (): Overview => useKnown('overview')!;
