// Lays the files over the cluster's catalogue.
import { error, warning } from '../../../actors/rules/lint/finding.js';
import { afterApplying, editedFields, type Catalogue } from '../../../actors/rules/plan/catalogue.js';
import type { Edit } from '../../../actors/rules/plan/report.js';
import type { Names } from '../../../protocols/api/names.js';
import { canonical, equal, type JsonObject } from '../../../protocols/json/value.js';
import { keyOf, toTimestamp, type KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { admit } from '../../manifests/admit.js';
import { groupOf, kindRecogniser } from '../../manifests/kinds.js';
import type { Manifest, ReadResult } from '../../manifests/manifest.js';
import { locate } from '../lint/files.js';
import type { Located } from '../lint/report.js';
import { standInUid } from '../render/inputs.js';

const PLACES = { provider: 'providers', pool: 'pools', claim: 'claims' } as const;

export interface Given {
  readonly kind: keyof typeof PLACES;
  readonly manifest: Manifest;
  readonly metadata: KubernetesObject['metadata'];
}

export interface Files {
  readonly given: Given[];
  /** The kinds that play no part. */
  readonly others: string[];
  readonly faults: Located[];
}

export function sortFiles({ manifests, problems }: ReadResult, domain: string): Files {
  const faults: Located[] = problems.map((problem) => ({ severity: 'error', reason: 'Unreadable', ...problem }));
  const objects = manifests.map(({ object }) => object);
  const recognise = kindRecogniser(objects, domain);
  const [given, others] = [[] as Given[], new Set<string>()];
  for (const manifest of manifests) {
    const refuse = (field: string, message: string) =>
      faults.push(locate(manifest, error('UnknownKind', field, message)));
    const kind = recognise(manifest.object);
    if (kind && 'misspeltFor' in kind) refuse('/kind', `no such kind; did you mean ${kind.misspeltFor}?`);
    else if (!kind || !(kind.name in PLACES)) others.add(manifest.object.kind);
    else if (groupOf(manifest.object) !== domain) refuse('/apiVersion', `is not in ${domain}; is --domain right?`);
    else {
      const { status, ...applied } = manifest.object;
      const { object, findings } = admit(applied);
      faults.push(...findings.map((finding) => locate(manifest, finding)));
      if (object) given.push({ kind: kind.name, manifest, metadata: object.metadata } as unknown as Given);
    }
  }
  return { given, others: [...others].sort(), faults: [...faults, ...duplicatesIn(given)] };
}

function duplicatesIn(given: readonly Given[]): Located[] {
  const seen = new Map<string, Manifest>();
  return given.flatMap(({ kind, manifest, metadata }) => {
    if (!metadata.name) return [];
    // Providers and pools are all in the operator's namespace, whether or not they say so.
    const key = `${kind}/${kind === 'claim' ? keyOf(metadata) : metadata.name}`;
    const earlier = seen.get(key);
    seen.set(key, manifest);
    if (!earlier || equal(earlier.object.spec, manifest.object.spec)) return [];
    const message = `is also at ${earlier.file}:${earlier.lineOf('')}; this later one is used`;
    return locate(manifest, warning('Duplicate', '/metadata/name', message));
  });
}

export interface Setting {
  readonly names: Names;
  /** For claims that name none. */
  readonly namespace: string;
  readonly now: number;
}

/** An object that the files leave as it is stays the same object. Of two with one name, the later counts. */
export function overlay(
  before: Catalogue,
  given: readonly Given[],
  { names, namespace: fallback, now }: Setting,
): { after: Catalogue; edits: Edit[] } {
  const after = { providers: new Map(before.providers), pools: new Map(before.pools), claims: new Map(before.claims) };
  const edits = new Map<string, Edit>();
  for (const { kind, manifest, metadata } of given) {
    const name = metadata.name || `${metadata.generateName}xxxxx`;
    const namespace = metadata.namespace || (kind === 'claim' ? fallback : names.namespace);
    if (kind !== 'claim' && namespace !== names.namespace) {
      const where = `${manifest.file}:${manifest.lineOf('/metadata/namespace')}`;
      throw new Error(
        `${where}: ${name} is in ${namespace}, but the operator's namespace is ${names.namespace} (see --operator-namespace)`,
      );
    }
    const key = kind === 'claim' ? keyOf({ name, namespace }) : name;
    const live: KubernetesObject | undefined = before[PLACES[kind]].get(key);
    const written = afterApplying(live, manifest.object);
    const created = { uid: standInUid(kind, key), generation: 0, creationTimestamp: toTimestamp(now) };
    const base = live?.metadata ?? { name, namespace, resourceVersion: '1', ...created };
    const generation = (base.generation ?? 0) + 1;
    const whole = {
      ...names.kinds[kind],
      ...written,
      metadata: { ...base, ...(written.metadata as JsonObject), generation },
    };
    // An API server sorts keys, and a template that loops over a map follows that order.
    const stored = JSON.parse(
      canonical(admit(whole as unknown as Manifest['object']).object ?? whole),
    ) as KubernetesObject;
    const next = { ...stored, ...(live?.status !== undefined && { status: live.status }) } as KubernetesObject;
    const fields = live ? editedFields(live, next) : [];
    const isSame = live && fields.length === 0;
    (after[PLACES[kind]] as Map<string, unknown>).set(key, isSame ? live : next);
    if (isSame) edits.delete(`${kind}/${key}`);
    else edits.set(`${kind}/${key}`, { kind: next.kind, namespace, name, action: live ? 'update' : 'create', fields });
  }
  return { after, edits: [...edits.values()] };
}
