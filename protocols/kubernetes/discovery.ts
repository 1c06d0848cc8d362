// Plural, scope and subresources of kinds (R73). Each group version is asked for on its own, so that a broken
// group stops no other, and only when needed, so that an installation at rest asks nothing.
import type { Clock } from '../runtime/clock.js';
import type { ResourceInfo } from './api.js';
import { ApiError } from './errors.js';
import { apiGroupOf, type Kind } from './object.js';
import { groupVersionPath } from './paths.js';
import { garbled, isPathUnknown, type Subject } from './replies.js';
import type { Sender } from './sender.js';

interface GroupVersion {
  /** Every kind seen. One leaves only when its collection is gone too, as a starting server may list too few. */
  readonly kinds: Map<string, ResourceInfo>;
  /** The kinds in the latest answer. */
  listed: ReadonlySet<string>;
  /** Those of them that take new objects. The server stops listing that verb as soon as a CRD is being deleted. */
  creatable: ReadonlySet<string>;
  answeredAt: number;
  recheckedAt: number;
  doubted: boolean;
  asking?: Promise<void>;
  /** The request that follows the one under way. */
  askingNext?: Promise<void>;
}

interface ResourceList {
  resources?: { name: string; kind: string; namespaced: boolean; verbs?: string[] }[] | null;
}

interface GroupList {
  groups?: { name: string; versions: { groupVersion: string }[] }[];
}

const SUBJECT: Subject = { verb: 'get', resource: 'discovery' };
const ASK_AGAIN_AFTER_MS = 500;
/** Templates can name any number of groups that do not exist. */
const MOST_GROUP_VERSIONS = 1000;

export class Discovery {
  readonly #groups = new Map<string, GroupVersion>();

  constructor(
    private readonly sender: Sender,
    private readonly clock: Clock,
  ) {}

  /** Runs `use` on a kind, and finds out what it means if the server does not know the path. */
  async using<T>(kind: Kind, use: (info: ResourceInfo) => Promise<T>, subresource?: string): Promise<T> {
    // Doubt does not matter here: no edit of a CRD changes its plural or scope.
    const info = this.#groups.get(kind.apiVersion)?.kinds.get(kind.kind) ?? (await this.resolve(kind));
    try {
      return await use(info);
    } catch (error) {
      if (!isPathUnknown(error)) throw error;
      const current = await this.#recheck(kind);
      if (current.plural !== info.plural || current.namespaced !== info.namespaced) {
        return this.using(kind, use, subresource);
      }
      if (subresource && !current.subresources.includes(subresource)) throw error;
      throw new ApiError(`${error.message}, although discovery lists it`, 503, 'ServiceUnavailable');
    }
  }

  async resolve(kind: Kind): Promise<ResourceInfo> {
    const group = this.#group(kind.apiVersion);
    if (!group.kinds.has(kind.kind)) {
      if (this.#isDue(group.answeredAt)) await this.#ask(kind.apiVersion, group);
    } else if (group.doubted) {
      // What is known already serves better than a failure.
      await this.#ask(kind.apiVersion, group).catch(() => undefined);
    }
    return known(group, kind);
  }

  async otherVersionOf({ apiVersion, kind }: Kind): Promise<Kind | undefined> {
    const { groups } = (await this.sender.send(SUBJECT, { method: 'GET', path: '/apis' }, {})) as GroupList;
    if (!Array.isArray(groups)) throw garbled(SUBJECT);
    for (const { groupVersion } of groups.find(({ name }) => name === apiGroupOf(apiVersion))?.versions ?? []) {
      if (groupVersion !== apiVersion && (await this.#askAfresh(groupVersion)).listed.has(kind))
        return { apiVersion: groupVersion, kind };
    }
    return undefined;
  }

  async isGoing({ apiVersion, kind }: Kind): Promise<boolean> {
    return !(await this.#askAfresh(apiVersion)).creatable.has(kind);
  }

  /** A request that is under way may be answered from before now, so all who come meanwhile share the next one. */
  async #askAfresh(apiVersion: string): Promise<GroupVersion> {
    const group = this.#group(apiVersion);
    const next = (): Promise<void> => {
      group.askingNext = undefined;
      return this.#ask(apiVersion, group);
    };
    await (group.asking ? (group.askingNext ??= group.asking.then(next, next)) : next());
    return group;
  }

  /** The kind's definition may have changed, so the next `resolve` asks again. */
  doubt({ apiVersion }: Kind): void {
    const group = this.#groups.get(apiVersion);
    if (group) group.doubted = true;
  }

  async #recheck(kind: Kind): Promise<ResourceInfo> {
    const group = this.#group(kind.apiVersion);
    if (group.asking || this.#isDue(group.recheckedAt)) {
      group.recheckedAt = this.clock.monotonic();
      await this.#ask(kind.apiVersion, group);
    }
    if (!group.listed.has(kind.kind)) group.kinds.delete(kind.kind);
    return known(group, kind);
  }

  #isDue(last: number): boolean {
    return this.clock.monotonic() - last >= ASK_AGAIN_AFTER_MS;
  }

  #group(apiVersion: string): GroupVersion {
    let group = this.#groups.get(apiVersion);
    if (group) return group;
    if (this.#groups.size >= MOST_GROUP_VERSIONS) {
      for (const [name, { kinds }] of this.#groups) if (kinds.size === 0) this.#groups.delete(name);
    }
    group = {
      kinds: new Map(),
      listed: new Set(),
      creatable: new Set(),
      answeredAt: -Infinity,
      recheckedAt: -Infinity,
      doubted: false,
    };
    this.#groups.set(apiVersion, group);
    return group;
  }

  #ask(apiVersion: string, group: GroupVersion): Promise<void> {
    return (group.asking ??= this.#fetch(apiVersion)
      .then((infos) => {
        for (const { isCreatable, ...info } of infos) group.kinds.set(info.kind, info);
        group.creatable = new Set(infos.flatMap(({ kind, isCreatable }) => (isCreatable ? kind : [])));
        group.listed = new Set(infos.map(({ kind }) => kind));
        group.answeredAt = this.clock.monotonic();
      })
      .finally(() => {
        group.asking = undefined;
        group.doubted = false;
      }));
  }

  async #fetch(apiVersion: string): Promise<(ResourceInfo & { isCreatable: boolean })[]> {
    const request = { method: 'GET', path: groupVersionPath(apiVersion) } as const;
    let resources: ResourceList['resources'];
    try {
      ({ resources } = (await this.sender.send(SUBJECT, request, { priority: 'urgent' })) as ResourceList);
    } catch (error) {
      if (error instanceof ApiError && error.code === 404) return [];
      throw error;
    }
    if (resources !== null && !Array.isArray(resources)) throw garbled(SUBJECT);
    const all = resources ?? [];
    return all
      .filter(({ name }) => !name.includes('/'))
      .map(({ name: plural, kind, namespaced, verbs }) => ({
        isCreatable: verbs?.includes('create') !== false,
        apiVersion,
        kind,
        plural,
        namespaced,
        subresources: all.flatMap(({ name }) => (name.startsWith(`${plural}/`) ? name.slice(plural.length + 1) : [])),
      }));
  }
}

function known(group: GroupVersion, { apiVersion, kind }: Kind): ResourceInfo {
  const info = group.kinds.get(kind);
  if (info) return info;
  const message = `The API server does not serve the kind ${kind} in ${apiVersion}; is its CRD installed?`;
  throw new ApiError(message, 404, 'KindNotServed');
}
