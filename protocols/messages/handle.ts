import type { Reason } from '../api/reasons.js';
import type { Claim, Handle } from '../api/resources.js';
import type { Snapshot } from './claim.js';
import type { MessageType } from './message.js';
import { entry, listOf, number, optional, resource, shape, text } from './shape.js';
import type { MatchRequest } from './supervisor.js';

interface Addressed {
  readonly name: string;
  readonly uid: string;
}

const addressed = { name: text, uid: text };

/** The handle could not do it. The message may be shown to the claim's readers. */
export interface Failed {
  readonly outcome: 'failed';
  readonly reason: Reason;
  readonly message: string;
  readonly canRetry: boolean;
  /** Of a Bind that certainly did not happen, so that another handle may be tried: whose fault it was. */
  readonly blames?: 'handle' | 'unclear';
}

export interface BindRequest extends Addressed {
  /** With its accepted values in its status, although they may not be stored yet. */
  readonly claim: Claim;
  readonly entries: MatchRequest['entries'];
  /** The binding time (C24). */
  readonly at: number;
  readonly guarded?: MatchRequest['guarded'];
  /** From the access rules that apply. */
  readonly maxLifespan?: string;
}

export type BindReply =
  | { readonly outcome: 'bound'; readonly handle: Handle; readonly states?: Snapshot['states'] }
  | { readonly outcome: 'refused' }
  | Failed;

/** From a claim, to the handle it was offered. A handle already bound to that claim answers `bound` again. */
export const Bind: MessageType<BindRequest, BindReply> = {
  name: 'handle.bind',
  version: 1,
  accepts: shape<BindRequest>({
    ...addressed,
    claim: resource,
    entries: listOf(entry),
    at: number,
    guarded: optional(listOf(text)),
    maxLifespan: optional(text),
  }),
};

/** From a claim on a replica of release 0.1, ahead of its Bind. It is accepted and has no effect. */
export const Prepare: MessageType<BindRequest> = { name: 'handle.prepare', version: 1, accepts: Bind.accepts };

export interface UpdateRequest extends Addressed {
  /** A valid claim, whose mode and templates the handle is to follow (C28, C29). */
  readonly claim: Claim;
  /** The end that the claim has been granted, if it is to change (C30). */
  readonly end?: string;
}

/** From a claim, to its handle. */
export const Update: MessageType<UpdateRequest, { readonly outcome: 'updated' } | Failed> = {
  name: 'handle.update',
  version: 1,
  accepts: shape<UpdateRequest>({ ...addressed, claim: resource, end: optional(text) }),
};

/** From a claim whose other changes are held back, since no unrelated fault may cost it its extension (C30). */
export const SetEnd: MessageType<
  Addressed & { readonly claim: Claim; readonly end: string },
  { readonly outcome: 'updated' } | Failed
> = {
  name: 'handle.set-end',
  version: 1,
  accepts: shape<Addressed & { claim: Claim; end: string }>({ ...addressed, claim: resource, end: text }),
};

/** From a claim that has no Report to mirror. Answered by a reconcile, and so by a Report. */
export const Look: MessageType<Addressed> = { name: 'handle.look', version: 1, accepts: shape<Addressed>(addressed) };

/** From a pool whose clock was off when it made this handle (PL4). Not answered; a bound handle ignores it. */
export const CorrectEnd: MessageType<Addressed & { readonly end: string }> = {
  name: 'handle.correct-end',
  version: 1,
  accepts: shape<Addressed & { end: string }>({ ...addressed, end: text }),
};
