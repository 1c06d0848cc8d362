import { isTerminating } from '../../../protocols/kubernetes/object.js';
import { messageOf } from '../../../protocols/runtime/log.js';
import { ClaimError } from '../../client/errors.js';
import type { Client, ClaimOptions, Environment, SetOptions } from '../../client/index.js';
import { millisecondsOf } from '../../client/times.js';
import { runChild } from './child.js';
import { ending, printClaim, printSet } from './print.js';
import { checkFlags, optionsOf, type ClaimFlags } from './request.js';
import { asTenant, say } from './tenant.js';
import { variablesOf } from './variables.js';
import { Interrupted, Waiting } from './waiting.js';

/** An end that is granted within this of the one asked for is not worth a warning. */
const NEAR_ENOUGH_MS = 60_000;

interface Job {
  readonly client: Client;
  readonly provider: string;
  readonly flags: ClaimFlags;
  readonly waiting: Waiting;
}

export async function run(provider: string, words: readonly string[], flags: ClaimFlags): Promise<number> {
  checkFlags(flags, words.length > 0);
  const request = optionsOf(flags);
  return asTenant(flags, async (client) => {
    const waiting = new Waiting(flags);
    const job = { client, provider, flags, waiting };
    const options = { ...request, signal: waiting.signal, onProgress: waiting.onProgress };
    try {
      if (flags.count !== undefined) await book(job, { ...options, count: flags.count });
      else if (words.length > 0) return await runWith(job, { ...options, lease: flags.lease }, words);
      else await keep(job, { ...options, lease: false });
      return 0;
    } catch (error) {
      if (error instanceof Interrupted) return error.exitCode;
      throw error;
    } finally {
      waiting.close();
    }
  });
}

/** Claims for the length of a command. */
async function runWith(job: Job, options: ClaimOptions, words: readonly string[]): Promise<number> {
  const environment = await job.client.claim(job.provider, options);
  const ran = new AbortController();
  let hasEnded = false;
  try {
    announce(job, environment);
    job.waiting.signal.throwIfAborted();
    const exited = runChild(words, variablesOf(environment));
    void whenItEnds(environment, ran.signal, () => {
      hasEnded = true;
      say(`warning: ${environment.name} has ended, and the command is still running`);
    });
    return await exited;
  } finally {
    ran.abort();
    await environment[Symbol.asyncDispose]().then(
      () => {
        if (hasEnded) return;
        job.waiting.note(`${environment.name} ${environment.isCreated ? 'released' : 'was there before, and stays'}`);
      },
      (error: unknown) =>
        say(`${environment.name} could not be released, so its lease will end it: ${messageOf(error)}`),
    );
  }
}

/** Claims for longer than this process lives. */
async function keep(job: Job, options: ClaimOptions): Promise<void> {
  const { client, provider, flags } = job;
  const environment = await client.claim(provider, { ...options, until: flags.wait === false ? 'accepted' : 'ready' });
  try {
    announce(job, environment);
    const { lease } = environment.claim.spec;
    if (lease) say(`warning: it ends ${lease.duration} after the process that holds its lease does`);
    printClaim(environment, flags);
  } catch (error) {
    await environment[Symbol.asyncDispose]();
    throw error;
  }
}

async function book({ client, provider, flags, waiting }: Job, options: SetOptions): Promise<void> {
  const until = (flags.wait ?? flags.start === undefined) ? 'ready' : 'accepted';
  const booking = await client.claimSet(provider, { ...options, until }).catch(async (error: unknown) => {
    // One broken seat of a set that was there before must not keep an organiser from the outputs of the others.
    if (error instanceof ClaimError && error.reason !== 'AlreadyExists' && flags.name !== undefined) {
      const found = await client
        .attachSet(flags.name)
        .then((set) => set.refresh())
        .catch(() => undefined);
      if (found) printSet(found, flags);
    }
    throw error;
  });
  const { state, reason, message } = booking.progress;
  waiting.end();
  waiting.note(`set ${booking.name} ${booking.isCreated ? 'made' : 'found'} (${reason}): ${message}`);
  if (state !== 'ready' && until === 'accepted')
    waiting.note(
      `For the outputs: poolkeeper claim ${provider} --name ${booking.name} --count ${options.count} -n ${booking.namespace}`,
    );
  printSet(booking, flags);
}

function announce({ client, flags, waiting }: Job, { name, isCreated, endsAt, progress }: Environment): void {
  waiting.end();
  const state = progress.state === 'ready' ? 'is ready' : `waits (${progress.reason})`;
  waiting.note(
    `${name}${isCreated ? '' : ' was there already, and'} ${state}${endsAt ? `; it ${ending(client, endsAt)}` : ''}`,
  );
  if (!endsAt || flags.for === undefined) return;
  if (endsAt.getTime() + NEAR_ENOUGH_MS < client.runtime.clock.now() + millisecondsOf('--for', flags.for))
    say(`warning: a limit on its lifespan gives less than ${flags.for}`);
}

async function whenItEnds(environment: Environment, signal: AbortSignal, onEnd: () => void): Promise<void> {
  try {
    for await (const claim of environment.watch({ signal })) if (isTerminating(claim)) break;
    onEnd();
  } catch {
    // The command has ended. Trouble with the API server is reported by the lease's renewals.
  }
}
