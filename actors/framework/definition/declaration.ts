// What a user declares in the declarative style (R47 to R57).
import type { Draft, DraftMetadata, Kind, KubernetesObject } from '../../../protocols/kubernetes/object.js';
import type { Filter } from '../object/filters.js';
import type { KindOf } from '../object/kinds.js';
import type { Fields } from '../object/object-patch.js';
import type { ChangeContext, CycleContext, Handler } from './context.js';

export interface Declaration<T extends KubernetesObject, Memo> extends Filter<T> {
  /** Fills in a copy of the object. Applying it twice must change nothing more. */
  readonly defaults?: (draft: T) => void;
  /** Returns what is wrong with the object, if anything. */
  readonly validate?: Handler<CycleContext<T, Memo>, string | readonly string[] | undefined | void>;
  /** The kinds that `dependents` may return. They are watched throughout, pruned, and granted in printed RBAC. */
  readonly kinds?: readonly Kind[];
  /** Called anew in every cycle. */
  readonly dependents?: Handler<CycleContext<T, Memo> & LookUp, readonly Dependent[]>;
  /** More fields for status, once the dependents have been handled without an error. */
  readonly status?: Handler<CycleContext<T, Memo> & LookUp, Fields<NonNullable<T['status']>> | undefined | void>;
  /** Runs before the object goes, held by a finalizer. Owned dependents need none. */
  readonly cleanup?: Handler<ChangeContext<T, Memo>, unknown>;
  /** The overall status for an error, in place of `Failed` and the error's text. */
  readonly onError?: (error: unknown) => { reason: string; message: string } | undefined;
  /** For a kind whose status has a shape of its own. */
  readonly summary?: {
    readonly read: (body: Readonly<T>) => Summary | undefined;
    readonly write: (draft: T, summary: Summary) => void;
  };
}

export interface LookUp {
  /**
   * The one declared dependent of that kind, or that passes the test; none or several is an error.
   * Its object is there once it has been handled, so use it in `status` or in a later dependent's functions.
   */
  readonly lookUp: <D extends KubernetesObject>(which: KindOf<D> | ((found: Found) => boolean)) => Found<D>;
}

export interface Found<D extends KubernetesObject = KubernetesObject> extends Kind {
  readonly name: string;
  readonly namespace: string | undefined;
  readonly object: Readonly<D> | undefined;
}

export interface Assessment {
  readonly type: 'Ready' | 'Pending' | 'Failed';
  readonly message?: string;
  readonly attributes?: Readonly<Record<string, string>>;
}

export type Blueprint<D extends KubernetesObject> = {
  [K in keyof Draft<D> as K extends 'apiVersion' | 'kind' | 'metadata' ? never : K]: Draft<D>[K];
} & { metadata?: Omit<DraftMetadata, 'name' | 'generateName' | 'namespace'> };

export interface DependentOptions<D extends KubernetesObject> {
  /** The owner's unless given. */
  readonly name?: string;
  readonly namespace?: string;
  /** The object to create, without its kind and name. */
  readonly build?: () => Blueprint<D> | Promise<Blueprint<D>>;
  /** What `build` returns is kept so by server-side apply, in place of `update`. It must give the same each time. */
  readonly applied?: boolean;
  /** An applied and owned dependent is deleted once it is no longer declared. On unless given. */
  readonly pruned?: boolean;
  /** Changes a copy of the existing object. It is written only if that made a difference. */
  readonly update?: (draft: D) => void;
  readonly assess?: (object: Readonly<D>) => Assessment;
  /** Its changes wake the owner. On unless given. */
  readonly watched?: boolean;
  /** It is created with a controller reference, and so is collected with the owner. On unless given. */
  readonly owned?: boolean;
  /** It is created when missing; off means that someone else will. On unless given. */
  readonly created?: boolean;
  /** An object of that name that has no controller becomes ours. Without this it is reported and left alone. */
  readonly adopt?: boolean;
  /** `update` runs. Off unless `update` is given. */
  readonly updated?: boolean;
  /** It has a condition and counts towards overall status. Off unless `assess` is given. */
  readonly checked?: boolean;
}

type Switch = 'watched' | 'owned' | 'created' | 'updated' | 'checked';

export interface Dependent extends Omit<DependentOptions<KubernetesObject>, Switch>, Readonly<Record<Switch, boolean>> {
  readonly kind: Kind;
}

export function dependent<D extends KubernetesObject>(
  { apiVersion, kind }: KindOf<D>,
  options: NoInfer<DependentOptions<D>>,
): Dependent {
  const { watched = true, owned = true, created = true, build, update, assess } = options;
  const { updated = update !== undefined, checked = assess !== undefined } = options;
  if (created && !build) throw new TypeError(`A dependent ${kind} needs build, or created: false`);
  if (options.adopt && !owned) throw new TypeError(`A dependent ${kind} cannot be adopted with owned: false`);
  if (options.applied && (update || !created))
    throw new TypeError(`A dependent ${kind} that is applied can have neither update nor created: false`);
  if (updated && !update) throw new TypeError(`A dependent ${kind} that is updated needs update`);
  const functions = options as unknown as DependentOptions<KubernetesObject>;
  return { ...functions, kind: { apiVersion, kind }, watched, owned, created, updated, checked };
}

export interface DependentCondition {
  dependentType: { group: string; version: string; kind: string };
  dependentName: string;
  type: Assessment['type'];
  reason: string;
  message: string;
  lastTransitionTime: string;
  attributes?: { name: string; value: string }[];
}

/** Extend it for the status of your kind. */
export interface Summary {
  reason?: string;
  message?: string;
  lastUpdate?: string;
  conditions?: DependentCondition[];
}
