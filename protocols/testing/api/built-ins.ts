// The built-in kinds. They have no schema here, so every field is kept and few are defaulted.
import { isObject, put, type JsonObject } from '../../json/value.js';
import { qualifiedName } from '../../kubernetes/paths.js';
import { CRD, pluralOf, type Served } from './kinds.js';
import { refusal } from './refusals.js';

function builtIn(apiVersion: string, kind: string, traits: Partial<Served> = {}): Served {
  const plural = traits.plural ?? pluralOf(kind);
  const collection = qualifiedName({ apiVersion, plural });
  const plain = { namespaced: true, subresources: [], isCustom: false, hasGeneration: false };
  return { apiVersion, kind, plural, collection, nameRule: 'subdomain', ...plain, ...traits };
}

function mapAt(parent: JsonObject, key: string): JsonObject {
  const value = parent[key];
  return isObject(value) ? value : (parent[key] = {});
}

function prepareNamespace(namespace: JsonObject): void {
  const metadata = mapAt(namespace, 'metadata');
  mapAt(metadata, 'labels')['kubernetes.io/metadata.name'] = metadata.name!;
  namespace.spec = { finalizers: ['kubernetes'] };
  namespace.status = { phase: metadata.deletionTimestamp ? 'Terminating' : 'Active' };
}

function prepareSecret(secret: JsonObject): void {
  secret.type ??= 'Opaque';
  requireStrings(secret, 'stringData');
  for (const [key, text] of Object.entries(secret.stringData ?? {})) {
    put(mapAt(secret, 'data'), key, Buffer.from(text as string).toString('base64'));
  }
  delete secret.stringData;
  requireStrings(secret, 'data');
}

function requireStrings(object: JsonObject, field: string): void {
  const map = object[field] ?? {};
  if (!isObject(map) || Object.values(map).some((value) => typeof value !== 'string' && value !== null)) {
    throw refusal(400, `cannot unmarshal ${object.kind}.${field}: it must be a map of strings`);
  }
  if (Object.keys(map).length === 0) delete object[field];
}

function requireMicroTimes(...times: unknown[]): void {
  for (const time of times) {
    if (time && !/T\d\d:\d\d:\d\d\.\d{6}(Z|[+-]\d\d:\d\d)$/.test(String(time))) {
      throw refusal(400, `parsing time "${String(time)}" as "2006-01-02T15:04:05.000000Z07:00"`);
    }
  }
}

function prepareDefinition(crd: JsonObject): void {
  const { group, names, versions } = mapAt(crd, 'spec');
  const metadata = mapAt(crd, 'metadata');
  if (!isObject(names) || !names.kind || metadata.name !== `${names.plural}.${group}`) {
    throw refusal(422, 'metadata.name: Invalid value: must be spec.names.plural+"."+spec.group');
  }
  if (!Array.isArray(versions) || versions.filter((version) => isObject(version) && version.storage).length !== 1) {
    throw refusal(422, 'spec.versions: Invalid value: must have exactly one version marked as storage version');
  }
  const met = (type: string): JsonObject => ({ type, status: 'True', lastTransitionTime: metadata.creationTimestamp! });
  crd.status = { acceptedNames: names, conditions: [met('NamesAccepted'), met('Established')] };
}

const status = { subresources: ['status'] };
const workload = { ...status, hasGeneration: true };
const scalable: Partial<Served> = {
  hasGeneration: true,
  subresources: ['scale', 'status'],
  scale: { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' },
  prepare: (object) => void (mapAt(object, 'spec').replicas ??= 1),
};
const eventFields = (object: string): string[] => [
  'reason',
  'type',
  ...['apiVersion', 'kind', 'name', 'namespace', 'uid'].map((field) => `${object}.${field}`),
];
const RBAC = 'rbac.authorization.k8s.io/v1';

export const NAMESPACES = builtIn('v1', 'Namespace', {
  ...status,
  namespaced: false,
  nameRule: 'label',
  shortNames: ['ns'],
  selectableFields: ['status.phase'],
  prepare: prepareNamespace,
});

export const DEFINITIONS = builtIn(CRD.apiVersion, CRD.kind, {
  ...workload,
  namespaced: false,
  shortNames: ['crd', 'crds'],
  prepare: prepareDefinition,
});

export const BUILT_INS: readonly Served[] = [
  NAMESPACES,
  DEFINITIONS,
  builtIn('v1', 'ConfigMap', { shortNames: ['cm'], prepare: (object) => requireStrings(object, 'data') }),
  builtIn('v1', 'Secret', { selectableFields: ['type'], prepare: prepareSecret }),
  builtIn('v1', 'Event', {
    nameRule: 'path',
    selectableFields: eventFields('involvedObject'),
    prepare: (event) => requireMicroTimes(event.eventTime),
  }),
  builtIn('events.k8s.io/v1', 'Event', {
    collection: 'events',
    selectableFields: eventFields('regarding'),
    prepare: (event) => requireMicroTimes(event.eventTime),
    storedAs: {
      apiVersion: 'v1',
      fields: {
        regarding: 'involvedObject',
        note: 'message',
        reportingController: 'reportingComponent',
        deprecatedCount: 'count',
        deprecatedSource: 'source',
        deprecatedFirstTimestamp: 'firstTimestamp',
        deprecatedLastTimestamp: 'lastTimestamp',
      },
    },
  }),
  builtIn('v1', 'LimitRange'),
  builtIn('v1', 'Node', { ...status, namespaced: false }),
  builtIn('v1', 'PersistentVolume', { ...status, namespaced: false }),
  builtIn('v1', 'PersistentVolumeClaim', status),
  builtIn('v1', 'Pod', {
    ...workload,
    selectableFields: ['status.phase', 'spec.nodeName'],
    prepare: (pod) => void (mapAt(pod, 'status').phase ??= 'Pending'),
  }),
  builtIn('v1', 'ResourceQuota', status),
  builtIn('v1', 'Service', { ...status, nameRule: 'label' }),
  builtIn('v1', 'ServiceAccount'),
  builtIn('apps/v1', 'ControllerRevision'),
  builtIn('apps/v1', 'DaemonSet', workload),
  builtIn('apps/v1', 'Deployment', scalable),
  builtIn('apps/v1', 'ReplicaSet', scalable),
  builtIn('apps/v1', 'StatefulSet', scalable),
  builtIn('batch/v1', 'CronJob', workload),
  builtIn('batch/v1', 'Job', workload),
  builtIn('coordination.k8s.io/v1', 'Lease', {
    prepare: (lease) => requireMicroTimes(mapAt(lease, 'spec').acquireTime, mapAt(lease, 'spec').renewTime),
  }),
  builtIn('networking.k8s.io/v1', 'Ingress', workload),
  builtIn('networking.k8s.io/v1', 'NetworkPolicy', { hasGeneration: true }),
  builtIn('policy/v1', 'PodDisruptionBudget', workload),
  builtIn(RBAC, 'ClusterRole', { nameRule: 'path', namespaced: false }),
  builtIn(RBAC, 'ClusterRoleBinding', { nameRule: 'path', namespaced: false }),
  builtIn(RBAC, 'Role', { nameRule: 'path' }),
  builtIn(RBAC, 'RoleBinding', { nameRule: 'path' }),
  builtIn('resource.k8s.io/v1', 'ResourceClaim', status),
];
