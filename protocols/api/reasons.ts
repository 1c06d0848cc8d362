// Every reason that a condition of a claim, handle, pool or provider can give. Scripts and alerts match on them, so one
// is never renamed, and a spec holds this list against docs/conditions.md.

// prettier-ignore
export const REASONS = [
  // All is well, or on its way.
  'Bound', 'Ready', 'Provisioned', 'Filled', 'UpToDate', 'Valid', 'Detached', 'Resumed',
  'Provisioning', 'WaitingForClaim', 'WaitingForLinkedResource', 'Filling', 'Replacing', 'Kept',
  // A claim waits for a handle.
  'NotStarted', 'ApprovalPending', 'WaitingForHandle', 'WaitingForPool', 'HandleIgnored', 'LimitReached',
  // A set, or one of its seats.
  'WaitingForSet', 'WaitingForRoom', 'NeverFits', 'NameTaken', 'Ended', 'Ignored',
  // A claim's outputs are not there yet.
  'WaitingForOutputs', 'OutputSecretConflict',
  // A claim has to be changed.
  'InvalidSpec', 'InvalidParameters', 'InvalidTemplate', 'AmbiguousProvider', 'ApprovalRejected',
  'NoResources', 'PoolMismatch', 'HandleMismatch', 'NotPaired', 'AccessDenied', 'WaitTimedOut',
  // A managed object is in trouble.
  'Unhealthy', 'ObjectFailed', 'OwnedByAnotherHandle', 'AdoptionRefused', 'ProviderChanged', 'Unbindable',
  'Terminating', 'DeletionStuck',
  // Something is missing that a restore may bring back, or an administrator has stopped the work.
  'Held', 'WaitingForRestore', 'Paused',
  // A change has not had its whole effect.
  'ParameterRetained', 'ApiWarning', 'RevisionNotFound',
  // A pool is held back.
  'MaxTotal', 'MaxUnready', 'NoRoom', 'ReadinessTimeout', 'InvalidSchedule', 'PoolNotFound',
  // A provider has to be mended.
  'ProviderNotFound', 'InvalidProvider', 'InvalidDefinition', 'InvalidDuration', 'TemplateError',
  'EtaDisabled', 'LinkCycle', 'TooManyEntries', 'UnknownFilter', 'UnknownTest', 'UnknownVariable',
  'VarCycle', 'NotRendered', 'InvalidParameter', 'InvalidSchema', 'InvalidPattern', 'InvalidPointer', 'InvalidAccess',
  // The API server or another replica refused, or did not answer.
  'KindNotServed', 'NamespaceNotFound', 'TooLarge', 'Invalid', 'Forbidden', 'ApiUnavailable',
  'BadRequest', 'Unauthorized', 'NotFound', 'AlreadyExists', 'MethodNotAllowed', 'Gone', 'Expired',
  'NotAcceptable', 'UnsupportedMediaType', 'ReplicaUnreachable', 'Failed',
] as const;

export type Reason = (typeof REASONS)[number];

/** For a reason that came from the API server or from lint. */
export const knownReason = (reason: string): Reason => REASONS.find((known) => known === reason) ?? 'Failed';
