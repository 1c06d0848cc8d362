// Which of a set's pools can give it no seat, because they build something else (B6).
import type { Claim, Pool } from '../../../protocols/api/resources.js';
import { cutMiddle } from '../../../protocols/runtime/text.js';
import { initialise, runStages, validate } from '../claim/admission.js';
import { matchRequestOf } from '../claim/request.js';
import { isCapped } from '../pool/limits.js';
import { whyPoolUnfit } from '../pool/member.js';
import { attempt } from '../problems.js';
import type { Context } from '../provider/context.js';

/** By the pool's name, why its handles do not fit. */
export type Misfits = ReadonlyMap<string, string>;

/**
 * Judges a draft that has its providers as the seat itself will be judged. A pool without a `maxTotal` lets a seat be
 * built cold, whatever the pool builds. A seat that is not valid says so itself.
 */
export function misfitsAmong(context: Context, seat: Claim, pools: readonly Pool[]): Misfits {
  const { claim, hold } = runStages(seat, initialise(context), validate(context, undefined));
  const request = hold ? undefined : attempt([], () => matchRequestOf(context, claim));
  const misfits = new Map<string, string>();
  for (const pool of pools) {
    const why = request && (request.waits || isCapped(pool)) && whyPoolUnfit(context, pool, request.entries);
    if (why) misfits.set(pool.metadata.name, why);
  }
  return misfits;
}

export function textOfMisfits(misfits: Misfits, pools: readonly Pool[]): string | undefined {
  const sentences = pools
    .map(({ metadata }) => metadata.name)
    .filter((name) => misfits.has(name))
    .sort()
    .map((name) => `ResourcePool ${name} can give no seat, because its handles do not fit: ${misfits.get(name)}`);
  return cutMiddle(sentences.join('. '), 800) || undefined;
}
