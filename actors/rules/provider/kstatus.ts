// Whether an object is ready when its provider does not say: the rules of kstatus for built-in kinds, else a Ready
// condition, else existence (P66). Unlike in kstatus, a Job has to complete, and a Pod that has failed is not done.
import type { State } from '../../../protocols/api/resources.js';
import { valueAt } from '../../../protocols/json/pointer.js';
import { isObject, type JsonObject } from '../../../protocols/json/value.js';
import { apiGroupOf } from '../../../protocols/kubernetes/object.js';

/** `why` completes a sentence about the object, and quotes nothing from it but numbers and reasons. */
export type Progress = { is: 'ready' } | { is: 'pending' | 'failed'; why: string };

const READY: Progress = { is: 'ready' };
const pending = (why: string): Progress => ({ is: 'pending', why });
const failed = (why: string): Progress => ({ is: 'failed', why });

function numberAt(state: State, pointer: string, otherwise = 0): number {
  const value = valueAt(state, pointer);
  return typeof value === 'number' ? value : otherwise;
}

function condition(state: State, type: string): JsonObject | undefined {
  const conditions = valueAt(state, '/status/conditions');
  return Array.isArray(conditions) ? conditions.filter(isObject).find((one) => one.type === type) : undefined;
}

const isTrue = (state: State, type: string): boolean => condition(state, type)?.status === 'True';

/** A message may quote a Secret, but a reason is one word. */
const because = (reason: unknown): string =>
  typeof reason === 'string' && /^\w{1,64}$/.test(reason) ? ` (${reason})` : '';

/** The first of the counts in the status that is not the wanted one. */
function counted(state: State, wanted: number, counts: Record<string, string>): Progress | undefined {
  for (const [field, what] of Object.entries(counts)) {
    const count = numberAt(state, `/status/${field}`);
    if (count !== wanted) return pending(`has ${count} of ${wanted} replicas${what && ` ${what}`}`);
  }
  return undefined;
}

const replicasOf = (state: State): number => numberAt(state, '/spec/replicas', 1);

function deployment(state: State): Progress {
  if (condition(state, 'Progressing')?.reason === 'ProgressDeadlineExceeded')
    return failed('has passed its progress deadline');
  const counts = { readyReplicas: 'ready', updatedReplicas: 'updated', availableReplicas: 'available', replicas: '' };
  return counted(state, replicasOf(state), counts) ?? READY;
}

function statefulSet(state: State): Progress {
  if (valueAt(state, '/spec/updateStrategy/type') === 'OnDelete') return READY;
  const short = counted(state, replicasOf(state), { readyReplicas: 'ready', replicas: '' });
  if (short) return short;
  const partition = numberAt(state, '/spec/updateStrategy/rollingUpdate/partition');
  const isRolledOut =
    partition > 0
      ? numberAt(state, '/status/updatedReplicas') >= replicasOf(state) - partition
      : valueAt(state, '/status/currentRevision') === valueAt(state, '/status/updateRevision');
  return isRolledOut ? READY : pending('is being updated');
}

function daemonSet(state: State): Progress {
  if (valueAt(state, '/status/observedGeneration') === undefined) return pending('has not been seen by its controller');
  const counts = { numberReady: 'ready', updatedNumberScheduled: 'updated', numberAvailable: 'available' };
  return counted(state, numberAt(state, '/status/desiredNumberScheduled'), counts) ?? READY;
}

function replicaSet(state: State): Progress {
  const counts = { readyReplicas: 'ready', availableReplicas: 'available', replicas: '' };
  return counted(state, replicasOf(state), counts) ?? READY;
}

function pod(state: State): Progress {
  const phase = valueAt(state, '/status/phase');
  if (phase === 'Failed') return failed(`has stopped${because(valueAt(state, '/status/reason'))}`);
  if (phase === 'Succeeded' || (phase === 'Running' && isTrue(state, 'Ready'))) return READY;
  const containers = valueAt(state, '/status/containerStatuses');
  const waits = (Array.isArray(containers) ? containers : []).map((one) => valueAt(one, '/state/waiting/reason'));
  return pending(`is not ready yet${because(waits.find(Boolean) ?? condition(state, 'PodScheduled')?.reason)}`);
}

function job(state: State): Progress {
  if (isTrue(state, 'Failed')) return failed(`has given up${because(condition(state, 'Failed')?.reason)}`);
  return isTrue(state, 'Complete') ? READY : pending('has not completed yet');
}

function definition(state: State): Progress {
  if (condition(state, 'NamesAccepted')?.status === 'False') return failed('has names that are taken');
  return isTrue(state, 'Established') ? READY : pending('is not established yet');
}

const BUILT_IN: Record<string, (state: State) => Progress> = {
  'apps/DaemonSet': daemonSet,
  'apps/Deployment': deployment,
  'apps/ReplicaSet': replicaSet,
  'apps/StatefulSet': statefulSet,
  'apiextensions.k8s.io/CustomResourceDefinition': definition,
  'batch/Job': job,
  '/PersistentVolumeClaim': (state) =>
    valueAt(state, '/status/phase') === 'Bound' ? READY : pending('is not bound yet'),
  '/Pod': pod,
  '/Service': (state) =>
    valueAt(state, '/spec/type') === 'LoadBalancer' && !valueAt(state, '/spec/clusterIP')
      ? pending('has no address yet')
      : READY,
};

export function progressOf(state: State): Progress {
  const generation = state.metadata.generation ?? 0;
  const ready = condition(state, 'Ready');
  const observed = [valueAt(state, '/status/observedGeneration'), ready?.observedGeneration];
  if (observed.some((seen) => typeof seen === 'number' && seen < generation))
    return pending('has a change that its controller has not seen yet');
  if (isTrue(state, 'Stalled')) return failed(`is stalled${because(condition(state, 'Stalled')?.reason)}`);
  if (isTrue(state, 'Reconciling')) return pending('is being reconciled');
  const rule = BUILT_IN[`${apiGroupOf(state.apiVersion)}/${state.kind}`];
  if (rule) return rule(state);
  return !ready || ready.status === 'True' ? READY : pending(`is not Ready yet${because(ready.reason)}`);
}
