// Kubernetes' own kinds, with the types that client-node generates from its OpenAPI documents. Only types are imported.
import type * as Models from '@kubernetes/client-node/dist/gen/models/all.js';
import type { KubernetesObject } from '../../../protocols/kubernetes/object.js';
import { defineKind, type KindOf } from './kinds.js';

/** A model as JSON. client-node parses times, and writes `from` and `default` with an underscore. */
export type AsJson<V> = V extends Date
  ? string
  : V extends readonly (infer Item)[]
    ? AsJson<Item>[]
    : V extends object
      ? { [K in keyof V as K extends `_${infer Word}` ? Word : K]: AsJson<V[K]> }
      : V;

export type BuiltIn<Model> = Omit<KubernetesObject, 'status'> & AsJson<Omit<Model, 'apiVersion' | 'kind' | 'metadata'>>;

function builtIn<Model>(apiVersion: string, kind: string, plural: string, scope?: 'Cluster'): KindOf<BuiltIn<Model>> {
  return defineKind(apiVersion, kind, { plural, scope });
}

export const ConfigMaps = builtIn<Models.V1ConfigMap>('v1', 'ConfigMap', 'configmaps');
export const Events = builtIn<Models.CoreV1Event>('v1', 'Event', 'events');
export const LimitRanges = builtIn<Models.V1LimitRange>('v1', 'LimitRange', 'limitranges');
export const Namespaces = builtIn<Models.V1Namespace>('v1', 'Namespace', 'namespaces', 'Cluster');
export const Nodes = builtIn<Models.V1Node>('v1', 'Node', 'nodes', 'Cluster');
export const PersistentVolumes = builtIn<Models.V1PersistentVolume>(
  'v1',
  'PersistentVolume',
  'persistentvolumes',
  'Cluster',
);
export const PersistentVolumeClaims = builtIn<Models.V1PersistentVolumeClaim>(
  'v1',
  'PersistentVolumeClaim',
  'persistentvolumeclaims',
);
export const Pods = builtIn<Models.V1Pod>('v1', 'Pod', 'pods');
export const ResourceQuotas = builtIn<Models.V1ResourceQuota>('v1', 'ResourceQuota', 'resourcequotas');
export const Secrets = builtIn<Models.V1Secret>('v1', 'Secret', 'secrets');
export const Services = builtIn<Models.V1Service>('v1', 'Service', 'services');
export const ServiceAccounts = builtIn<Models.V1ServiceAccount>('v1', 'ServiceAccount', 'serviceaccounts');
export const DaemonSets = builtIn<Models.V1DaemonSet>('apps/v1', 'DaemonSet', 'daemonsets');
export const Deployments = builtIn<Models.V1Deployment>('apps/v1', 'Deployment', 'deployments');
export const ReplicaSets = builtIn<Models.V1ReplicaSet>('apps/v1', 'ReplicaSet', 'replicasets');
export const StatefulSets = builtIn<Models.V1StatefulSet>('apps/v1', 'StatefulSet', 'statefulsets');
export const HorizontalPodAutoscalers = builtIn<Models.V2HorizontalPodAutoscaler>(
  'autoscaling/v2',
  'HorizontalPodAutoscaler',
  'horizontalpodautoscalers',
);
export const CronJobs = builtIn<Models.V1CronJob>('batch/v1', 'CronJob', 'cronjobs');
export const Jobs = builtIn<Models.V1Job>('batch/v1', 'Job', 'jobs');
export const Leases = builtIn<Models.V1Lease>('coordination.k8s.io/v1', 'Lease', 'leases');
export const EndpointSlices = builtIn<Models.V1EndpointSlice>('discovery.k8s.io/v1', 'EndpointSlice', 'endpointslices');
export const Ingresses = builtIn<Models.V1Ingress>('networking.k8s.io/v1', 'Ingress', 'ingresses');
export const NetworkPolicies = builtIn<Models.V1NetworkPolicy>(
  'networking.k8s.io/v1',
  'NetworkPolicy',
  'networkpolicies',
);
export const PodDisruptionBudgets = builtIn<Models.V1PodDisruptionBudget>(
  'policy/v1',
  'PodDisruptionBudget',
  'poddisruptionbudgets',
);
export const ClusterRoles = builtIn<Models.V1ClusterRole>(
  'rbac.authorization.k8s.io/v1',
  'ClusterRole',
  'clusterroles',
  'Cluster',
);
export const ClusterRoleBindings = builtIn<Models.V1ClusterRoleBinding>(
  'rbac.authorization.k8s.io/v1',
  'ClusterRoleBinding',
  'clusterrolebindings',
  'Cluster',
);
export const Roles = builtIn<Models.V1Role>('rbac.authorization.k8s.io/v1', 'Role', 'roles');
export const RoleBindings = builtIn<Models.V1RoleBinding>(
  'rbac.authorization.k8s.io/v1',
  'RoleBinding',
  'rolebindings',
);
export const StorageClasses = builtIn<Models.V1StorageClass>(
  'storage.k8s.io/v1',
  'StorageClass',
  'storageclasses',
  'Cluster',
);
