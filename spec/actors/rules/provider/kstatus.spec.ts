import { expect, it } from 'vitest';
import { progressOf } from '../../../../actors/rules/provider/kstatus.js';

const has = (type: string, status = 'True', more = {}) => ({ conditions: [{ type, status, ...more }] });
const two = { observedGeneration: 2, replicas: 2, readyReplicas: 2, updatedReplicas: 2, availableReplicas: 2 };
const daemons = { observedGeneration: 2, desiredNumberScheduled: 1, numberAvailable: 1, updatedNumberScheduled: 1 };

it.each([
  ['v1 ConfigMap', undefined, 'ready'],
  ['v1 Service', {}, 'ready'],
  ['v1 PersistentVolumeClaim', { phase: 'Pending' }, 'pending'],
  ['v1 PersistentVolumeClaim', { phase: 'Bound' }, 'ready'],
  ['v1 Pod', undefined, 'pending'],
  ['v1 Pod', { phase: 'Running', ...has('Ready', 'False') }, 'pending'],
  ['v1 Pod', { phase: 'Running', ...has('Ready') }, 'ready'],
  ['v1 Pod', { phase: 'Succeeded', ...has('Ready', 'False') }, 'ready'],
  ['v1 Pod', { phase: 'Failed' }, 'failed'],
  ['apps/v1 Deployment', undefined, 'pending'],
  ['apps/v1 Deployment', two, 'ready'],
  ['apps/v1 Deployment', { ...two, observedGeneration: 1 }, 'pending'],
  ['apps/v1 Deployment', { ...two, replicas: 3 }, 'pending'],
  ['apps/v1 Deployment', { ...two, updatedReplicas: 1 }, 'pending'],
  ['apps/v1 Deployment', has('Progressing', 'False', { reason: 'ProgressDeadlineExceeded' }), 'failed'],
  ['apps/v1 StatefulSet', { replicas: 0 }, 'pending'],
  ['apps/v1 StatefulSet', { ...two, currentRevision: 'a', updateRevision: 'b' }, 'pending'],
  ['apps/v1 StatefulSet', { ...two, currentRevision: 'b', updateRevision: 'b' }, 'ready'],
  ['apps/v1 ReplicaSet', two, 'ready'],
  ['apps/v1 DaemonSet', { desiredNumberScheduled: 0 }, 'pending'],
  ['apps/v1 DaemonSet', daemons, 'pending'],
  ['apps/v1 DaemonSet', { ...daemons, numberReady: 1 }, 'ready'],
  ['batch/v1 Job', { active: 1 }, 'pending'],
  ['batch/v1 Job', has('Complete'), 'ready'],
  ['batch/v1 Job', has('Failed'), 'failed'],
  ['apiextensions.k8s.io/v1 CustomResourceDefinition', has('Established'), 'ready'],
  ['example.com/v1 Deployment', {}, 'ready'],
  ['example.com/v1 Thing', has('Ready', 'Unknown'), 'pending'],
  ['example.com/v1 Thing', has('Ready'), 'ready'],
  ['example.com/v1 Thing', has('Ready', 'True', { observedGeneration: 1 }), 'pending'],
  ['example.com/v1 Thing', has('Reconciling'), 'pending'],
  ['example.com/v1 Thing', has('Stalled'), 'failed'],
  ['example.com/v1 Thing', { conditions: 'none' }, 'ready'],
])('P66 %s with the status %j is %s', (type, status, expected) => {
  const [apiVersion, kind] = type.split(' ');
  const state: any = { apiVersion, kind, metadata: { generation: 2 }, spec: { replicas: 2 }, status };
  expect(progressOf(state).is).toBe(expected);
});
