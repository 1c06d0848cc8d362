// What a plan says. This is also the shape of its JSON.
import type { ObjectReference } from '../../../protocols/kubernetes/object.js';
import type { Change } from '../update/compare.js';
import { groupBy } from './grouping.js';

/** Whose it is. A warm handle has no claim, and a claim that waits has no handle. */
export interface Owner {
  readonly handle?: string;
  /** As `namespace/name`. */
  readonly claim?: string;
  readonly pool?: string;
}

export interface Cause {
  readonly reason: string;
  readonly message: string;
}

export type OwnedObject = ObjectReference & Owner & { readonly provider: string };
export type ChangedObject = OwnedObject & { readonly changes: readonly Change[] };

/** The objects of one kind that change in the same places, though perhaps to different values. */
export interface Group {
  readonly apiVersion: string;
  readonly kind: string;
  readonly paths: readonly Pick<Change, 'op' | 'path'>[];
  readonly objects: readonly ChangedObject[];
}

/** An object of the files that differs from the cluster's. Its values are in the files, so only paths are given. */
export interface Edit {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  readonly action: 'create' | 'update';
  readonly fields: readonly string[];
}

export type Effects = {
  readonly patched: ChangedObject[];
  readonly dropped: ChangedObject[];
  readonly created: OwnedObject[];
  readonly deleted: OwnedObject[];
  readonly leftBehind: OwnedObject[];
  readonly outdated: Owner[];
  readonly invalid: (Owner & Cause)[];
  readonly failing: (Owner & Cause)[];
  readonly held: (Owner & Cause)[];
  readonly notes: string[];
};

export const noEffects = (): Effects => ({
  patched: [],
  dropped: [],
  created: [],
  deleted: [],
  leftBehind: [],
  outdated: [],
  invalid: [],
  failing: [],
  held: [],
  notes: [],
});

export interface Plan extends Omit<Effects, 'patched' | 'dropped'> {
  readonly changed: boolean;
  readonly edits: readonly Edit[];
  readonly patched: readonly Group[];
  readonly dropped: readonly Group[];
}

export function planOf(edits: readonly Edit[], parts: readonly Effects[]): Plan {
  const fields = Object.keys(noEffects()) as (keyof Effects)[];
  const all = Object.fromEntries(
    fields.map((field) => [field, parts.flatMap<unknown>((one) => one[field])]),
  ) as Effects;
  return {
    changed: edits.length > 0,
    edits,
    ...all,
    patched: grouped(all.patched),
    dropped: grouped(all.dropped),
    notes: [...new Set(all.notes)],
  };
}

/** The largest first. */
function grouped(all: readonly ChangedObject[]): Group[] {
  const pathsOf = ({ changes }: ChangedObject) =>
    changes.map(({ op, path }) => ({ op, path })).sort((a, b) => (a.path < b.path ? -1 : 1));
  return [...groupBy(all, (one) => JSON.stringify([one.apiVersion, one.kind, pathsOf(one)])).values()]
    .sort((a, b) => b.length - a.length)
    .map((objects) => ({
      apiVersion: objects[0]!.apiVersion,
      kind: objects[0]!.kind,
      paths: pathsOf(objects[0]!),
      objects,
    }));
}
