// What a claim or a set is waiting for, going by that object alone.
import type { ClaimSet } from '../../protocols/api/claim-set.js';
import type { Claim } from '../../protocols/api/resources.js';
import { conditionOf } from '../../protocols/kubernetes/conditions.js';
import { isTerminating, type Condition } from '../../protocols/kubernetes/object.js';

export interface Progress {
  /** `failed` is what waiting cannot mend. */
  readonly state: 'waiting' | 'ready' | 'failed';
  /** One of docs/conditions.md, or of the client's own. */
  readonly reason: string;
  readonly message: string;
}

export const waiting = (reason: string, message: string): Progress => ({ state: 'waiting', reason, message });
const failed = (reason: string, message: string): Progress => ({ state: 'failed', reason, message });

/** Without the lines in which a schema's refusal goes on to quote the schema and the value. */
export const errorsOf = ({ status }: Claim): string | undefined =>
  status?.provider?.validationErrors?.map((error) => error.replace(/\n\nFailed validating [^]*/, '.')).join(' ');

const NOT_SEEN = waiting('NotSeen', 'No operator has taken it up yet');
const DELETED = failed('Deleted', 'It has been deleted');

/** Whether the status answers the present spec. One without conditions cannot say, and counts. */
export function isObserved({ metadata, status }: Claim | ClaimSet): boolean {
  const ready = conditionOf(status?.conditions, 'Ready');
  return status !== undefined && (ready?.observedGeneration ?? Infinity) >= (metadata.generation ?? 0);
}

export function progressOf(claim: Claim): Progress {
  const { status } = claim;
  if (isTerminating(claim)) return DELETED;
  if (!status) return NOT_SEEN;
  if (status.resourceHandle?.detached) return failed('Detached', 'It has let go of its environment');
  if (!isObserved(claim)) return NOT_SEEN;
  const errors = errorsOf(claim);
  if (errors && !status.resourceHandle) return failed('InvalidParameters', errors);
  const progress = byConditions(status.conditions) ?? withoutConditions(claim);
  const { position, length } = status.queue ?? {};
  if (progress.state !== 'waiting' || status.resourceHandle || !position) return progress;
  return { ...progress, message: `${progress.message} (number ${position} of ${length} in the queue)` };
}

export function progressOfSet(set: ClaimSet): Progress {
  if (isTerminating(set)) return DELETED;
  return (isObserved(set) && byConditions(set.status?.conditions)) || NOT_SEEN;
}

function byConditions(conditions: readonly Condition[] | undefined): Progress | undefined {
  const [ready, failure, trouble] = ['Ready', 'Failed', 'Degraded'].map((type) => conditionOf(conditions, type));
  if (ready?.status === 'True') return { state: 'ready', reason: ready.reason, message: ready.message };
  if (failure?.status === 'True') return failed(failure.reason, failure.message);
  const cause = trouble?.status === 'True' ? trouble : ready;
  return cause && waiting(cause.reason, cause.message);
}

/** Poolboy's CRDs keep no conditions. */
function withoutConditions({ status = {} }: Claim): Progress {
  const { approval, resourceHandle, resources = [] } = status;
  if (approval?.state === 'rejected') return failed('ApprovalRejected', approval.message ?? 'It was rejected');
  if (approval?.state === 'pending') return waiting('ApprovalPending', approval.message ?? 'It needs approval');
  if (!resourceHandle) return waiting('WaitingForHandle', 'It has no handle yet');
  const exists = resources.length > 0 && resources.every(({ state, ready }) => state && ready !== false);
  if (status.ready || (exists && status.healthy !== false))
    return { state: 'ready', reason: 'Ready', message: 'Every resource is ready' };
  return waiting('Provisioning', 'The resources are being provisioned');
}
