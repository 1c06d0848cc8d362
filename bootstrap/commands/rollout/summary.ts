// `rollout status`: how many handles are on each revision.
import { pinsOf } from '../../../actors/rules/rollout/pins.js';
import { whyUnsettled } from '../../../actors/rules/rollout/progress.js';
import { revisionName } from '../../../actors/rules/rollout/revisions.js';
import { styled, table, type Screen } from '../layout.js';
import type { Rollout } from './read.js';

export interface RevisionSummary {
  /** Absent, like `created`, if the ControllerRevision does not exist. */
  readonly revision?: number;
  readonly name: string;
  readonly created?: string;
  readonly current: boolean;
  readonly handles: number;
  readonly ready: number;
  /** How many of the handles each namespace has claimed. */
  readonly namespaces: Readonly<Record<string, number>>;
}

export function summarise({ names, current, revisions, handles }: Rollout): RevisionSummary[] {
  const { provider } = current;
  const pins = handles.map((handle) => pinsOf(names, handle).get(provider)!);
  return [...new Set([...revisions.map(({ data }) => data.hash), ...pins, current.hash])].map((hash) => {
    const stored = revisions.find(({ data }) => data.hash === hash);
    const members = handles.filter((_, index) => pins[index] === hash);
    const namespaces = new Map<string, number>();
    for (const { spec } of members) {
      const namespace = spec.resourceClaim?.namespace ?? '';
      namespaces.set(namespace, (namespaces.get(namespace) ?? 0) + 1);
    }
    return {
      revision: stored?.revision,
      name: revisionName({ provider, hash }),
      created: stored?.metadata.creationTimestamp,
      current: hash === current.hash,
      handles: members.length,
      ready: members.filter((handle) => !whyUnsettled(names, handle)).length,
      namespaces: Object.fromEntries(namespaces),
    };
  });
}

export function format(screen: Screen, summaries: readonly RevisionSummary[]): string[] {
  const head = ['REVISION', 'NAME', 'HANDLES', 'READY', 'CREATED'].map((title) => styled('dim', title));
  const rows = summaries.map(({ revision, name, created, current, handles, ready }) => [
    `${revision ?? '?'}${current ? ' (current)' : ''}`,
    name,
    String(handles),
    String(ready),
    created ?? styled('red', 'not stored'),
  ]);
  return table(screen, [head, ...rows] as never, 0);
}
