import { useEffect, useState } from 'react';
import { useSearchParams } from 'wouter';
import type { Refusal, Rights } from '../wire.js';
import { ask, Refused } from './api.js';
import { refresh, useKnown } from './store.js';

const RIGHTS_MS = 30_000;

/** The answer to a GET, which is asked again whenever `stamp` changes or a lost connection is back. */
export function useAnswer<T>(
  path: string | undefined,
  stamp?: unknown,
  get: (path: string) => Promise<T> = ask,
): T | undefined {
  const [answer, setAnswer] = useState<{ path: string; value: T }>();
  const link = useKnown('link');
  const trouble = useKnown('overview')?.trouble;
  useEffect(() => {
    if (path === undefined) return;
    let isWanted = true;
    // The banner tells of a lost connection.
    get(path).then(
      (value) => isWanted && setAnswer({ path, value }),
      () => undefined,
    );
    return () => void (isWanted = false);
  }, [path, stamp, get, link, trouble]);
  return answer?.path === path ? answer?.value : undefined;
}

const rights = new Map<string, Promise<Rights>>();

function sharedRights(path: string): Promise<Rights> {
  if (!rights.has(path)) {
    const asked = ask<Rights>(path);
    rights.set(path, asked);
    const forget = (): boolean => rights.delete(path);
    asked.then(() => setTimeout(forget, RIGHTS_MS), forget);
  }
  return rights.get(path)!;
}

/** Undefined until they are known. */
export const useRights = (namespace: string): Rights | undefined =>
  useAnswer(namespace ? `rights/${encodeURIComponent(namespace)}` : undefined, undefined, sharedRights);

export interface Attempt {
  readonly isBusy: boolean;
  readonly refusal?: Refusal;
  /** Does nothing while an earlier one runs, so a double click makes one claim. */
  run(work: () => Promise<unknown>): void;
}

export function useAttempt(): Attempt {
  const [state, setState] = useState<Omit<Attempt, 'run'>>({ isBusy: false });
  function run(work: () => Promise<unknown>): void {
    if (state.isBusy) return;
    setState({ isBusy: true });
    void work()
      .then(
        () => setState({ isBusy: false }),
        (error: Error) => setState({ isBusy: false, refusal: error instanceof Refused ? error.refusal : error }),
      )
      .then(refresh);
  }
  return { ...state, run };
}

/** A setting that lives in the address. Changing it goes back to the first page. */
export function useQuery(name: string): [string, (value: string) => void] {
  const [query, setQuery] = useSearchParams();
  function set(value: string): void {
    const next = new URLSearchParams(location.search);
    next.delete('page');
    if (value) next.set(name, value);
    else next.delete(name);
    setQuery(next, { replace: true });
  }
  return [query.get(name) ?? '', set];
}
