// The kinds being served, and the discovery documents that list them.
import type { Kind } from '../../kubernetes/object.js';
import { BUILT_INS } from './built-ins.js';
import type { Served } from './kinds.js';

const VERBS = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];
const VERBS_WHILE_GOING = ['delete', 'get', 'list', 'watch'];

export class Catalogue {
  #all: Served[] = [];
  #byVersion = new Map<string, Served[]>();

  constructor() {
    this.replace('', BUILT_INS);
  }

  /** Sets the versions in which a collection is served. */
  replace(collection: string, versions: readonly Served[]): void {
    this.#all = [...this.#all.filter((served) => served.collection !== collection), ...versions];
    this.#byVersion = new Map();
    for (const served of this.#all) {
      this.#byVersion.set(served.apiVersion, [...(this.#byVersion.get(served.apiVersion) ?? []), served]);
    }
  }

  byKind({ apiVersion, kind }: Kind): Served | undefined {
    return this.#byVersion.get(apiVersion)?.find((served) => served.kind === kind);
  }

  byPlural(apiVersion: string, plural: string): Served | undefined {
    return this.#byVersion.get(apiVersion)?.find((served) => served.plural === plural);
  }

  /** The document at a path such as `/apis` or `/api/v1`, if there is one. */
  document(path: string, isGoing: (served: Served) => boolean): object | undefined {
    if (path === '/version') return { major: '1', minor: '34', gitVersion: 'v1.34.0-memory' };
    if (path === '/api') return { kind: 'APIVersions', versions: ['v1'] };
    if (path === '/apis') return { kind: 'APIGroupList', apiVersion: 'v1', groups: this.#groups() };
    const groupVersion = path.replace(/^\/apis?\//, '');
    const resources = this.#byVersion.get(groupVersion)?.flatMap((served) => resourcesOf(served, isGoing(served)));
    return resources && { kind: 'APIResourceList', apiVersion: 'v1', groupVersion, resources };
  }

  #groups(): object[] {
    const groups = new Map<string, object[]>();
    for (const groupVersion of this.#byVersion.keys()) {
      const [name = '', version] = groupVersion.split('/');
      if (version) groups.set(name, [...(groups.get(name) ?? []), { groupVersion, version }]);
    }
    return [...groups].map(([name, versions]) => ({ name, versions, preferredVersion: versions[0] }));
  }
}

function resourcesOf({ plural, kind, namespaced, subresources, shortNames }: Served, isGoing: boolean): object[] {
  return [
    {
      name: plural,
      singularName: kind.toLowerCase(),
      kind,
      namespaced,
      shortNames,
      verbs: isGoing ? VERBS_WHILE_GOING : VERBS,
    },
    ...subresources.map((name) => ({
      name: `${plural}/${name}`,
      singularName: '',
      namespaced,
      verbs: ['get', 'patch', 'update'],
      ...(name === 'scale' ? { group: 'autoscaling', version: 'v1', kind: 'Scale' } : { kind }),
    })),
  ];
}
