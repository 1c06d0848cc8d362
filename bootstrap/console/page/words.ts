// Times, and the operator's reasons, in words for someone who writes no YAML.
import type { ClaimRow, State } from '../wire.js';

export const STATES: Readonly<Record<State, string>> = {
  ready: 'Ready',
  provisioning: 'Getting ready',
  waiting: 'Waiting',
  failing: 'In trouble',
  detached: 'Ended',
  deleting: 'Releasing',
  ignored: 'Ignored',
};

const BY_ITSELF = 'It goes on by itself.';
const QUEUED = 'It gets the next one that is free, in its turn.';
const ASK = 'An administrator has to mend this. Send them the message above.';
const AGAIN = 'Release it, and claim again.';

const CAUSES = new Map<string, [cause: string, next: string]>([
  ['NotSeen', ['The operator has not looked at it yet', 'If this lasts, tell an administrator.']],
  ['NotStarted', ['Its start is still to come', BY_ITSELF]],
  ['NotApprovedYet', ['Someone has to approve it before its start', 'They can do so now.']],
  ['ApprovalPending', ['Someone has to approve it', 'It goes on as soon as they do.']],
  ['ApprovalRejected', ['The request was rejected', 'Release it, or ask for the decision to be changed.']],
  ['WaitingForHandle', ['No environment is free', QUEUED]],
  ['WaitingForPool', ['All environments are in use', QUEUED]],
  ['WaitingForSet', ['Its set has not taken its seats yet', BY_ITSELF]],
  ['LimitReached', ['Your namespace has as many as it may', 'It goes on when another of them ends or is released.']],
  ['WaitTimedOut', ['It waited too long for an environment', AGAIN]],
  [
    'AccessDenied',
    ['Your namespace may not claim this', 'Ask an administrator for access. It then goes on by itself.'],
  ],
  ['Provisioning', ['The environment is being built', BY_ITSELF]],
  ['WaitingForLinkedResource', ['The environment is being built', BY_ITSELF]],
  ['WaitingForClaim', ['The environment is being built', BY_ITSELF]],
  ['WaitingForOutputs', ['Its outputs are on their way', BY_ITSELF]],
  ['WaitingForRestore', ['It waits for a backup to be restored', BY_ITSELF]],
  ['Paused', ['An administrator has paused the work', 'It goes on when they resume it.']],
  [
    'InvalidParameters',
    ['A parameter was refused', 'Change the parameter if you can. If not, release it and claim again.'],
  ],
  ['InvalidSpec', ['The request is not valid', AGAIN]],
  ['InvalidTemplate', ['The request is not valid', AGAIN]],
  ['PoolMismatch', ['Its pool builds something else', AGAIN]],
  ['ProviderNotFound', ['What it asks for is not on offer', 'Release it, and choose from the catalogue.']],
  ['Unhealthy', ['The environment is broken', 'If it does not recover, release it and claim again.']],
  ['ObjectFailed', ['A part of the environment has failed', AGAIN]],
  ['Held', ['Its environment is missing', 'An administrator has to restore it, or let it go.']],
  ['Deleting', ['It is being released', '']],
  ['Detached', ['It has ended, and is kept as a record', '']],
  ['Ignored', ['The operator has been told to leave it alone', '']],
]);

export function causeOf({ state, reason, queue }: ClaimRow): { cause: string; next: string } | undefined {
  if (state === 'ready') return undefined;
  const unknown = state === 'failing' ? ['It cannot be set up as asked', ASK] : [STATES[state], BY_ITSELF];
  const [cause = '', next = ''] = CAUSES.get(reason) ?? unknown;
  return { cause: queue ? `${cause}: number ${queue.position} of ${queue.length} in the queue` : cause, next };
}

/** In at most two units, such as `7h 59m`. */
export function span(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const parts = [
    Math.floor(seconds / 86_400),
    Math.floor(seconds / 3600) % 24,
    Math.floor(seconds / 60) % 60,
    seconds % 60,
  ];
  const first = parts.findIndex((amount) => amount > 0);
  const shown = parts.flatMap((amount, index) => (amount > 0 && index <= first + 1 ? `${amount}${'dhms'[index]}` : []));
  return shown.join(' ') || '0s';
}

const DATES = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
export const dateOf = (ms: number): string => DATES.format(ms);

/** The operator's messages give times in UTC. One in quotes is what someone typed, and stays. */
export const inLocalTime = (message: string): string =>
  message.replace(/(?<![^\s(])\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ/g, (time) =>
    Number.isNaN(Date.parse(time)) ? time : dateOf(Date.parse(time)),
  );

export const count = (amount: number, noun: string): string =>
  `${amount.toLocaleString()} ${noun}${amount === 1 ? '' : 's'}`;

export const percent = (share: number | undefined): string =>
  share === undefined ? '–' : `${Math.round(share * 100)}%`;

export const textOf = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

export const pathOf = ({ namespace, name }: { namespace: string; name: string }): string =>
  `/claims/${namespace}/${name}`;
