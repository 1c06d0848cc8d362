// Takes one claim through the operator's own rules, from admission to the definition of each entry. It calls the
// rules and not the actors, which would stop at the first wait, and need a CRD and a namespace for every object.
import { assignProviders, initialise, runStages, validate } from '../../../actors/rules/claim/admission.js';
import { approve } from '../../../actors/rules/claim/approval.js';
import { committed, withLifespanOf } from '../../../actors/rules/claim/mirror.js';
import { requireOffered } from '../../../actors/rules/claim/offered.js';
import { periodProblem } from '../../../actors/rules/claim/period.js';
import { handleFor, matchRequestOf, withWantedEntries } from '../../../actors/rules/claim/request.js';
import { regenerated } from '../../../actors/rules/handle/entries.js';
import { drawHandleName } from '../../../actors/rules/handle/spec.js';
import { Problem } from '../../../actors/rules/problems.js';
import type { Context } from '../../../actors/rules/provider/context.js';
import type { Claim, Handle } from '../../../protocols/api/resources.js';
import { instantOf, wholeSeconds } from '../../../protocols/api/time.js';
import { keyOf, toTimestamp } from '../../../protocols/kubernetes/object.js';
import { seededRandom } from '../../../protocols/runtime/random.js';
import { faultIn, renderEntries, type RenderedEntry, type Surroundings } from './entries.js';
import { standIn, standInUid } from './inputs.js';
import { outputNotes } from './outputs.js';

export interface Rendered {
  /** As `ResourceClaim namespace/name`. */
  readonly subject: string;
  /** What a cluster would do differently. */
  readonly notes: string[];
  readonly entries: RenderedEntry[];
  /** Why there is no handle. */
  readonly error?: string;
}

export const RANDOM_NOTE = 'Random values are stand-ins that anyone can work out. A cluster draws its own.';

export function renderClaim(given: Claim, surroundings: Surroundings): Rendered {
  const key = keyOf(given.metadata);
  const subject = `${given.kind} ${key}`;
  const notes: string[] = [];
  const start = instantOf(given.spec.lifespan?.start) ?? 0;
  const { now, names } = surroundings.context;
  let isRandom = false;
  const onRandom = (): void => void (isRandom = true);
  const context: Context = { ...surroundings.context, now: Math.max(now, start), seed: standIn(key), onRandom };
  if (start > now) notes.push(`Nothing is created before the lifespan starts at ${toTimestamp(start)}.`);
  if (names.isIgnored(given)) notes.push(`Nothing is created while the claim has the label ${names.keys.ignore}.`);

  try {
    const { claim, handle } = bindCold(context, given, surroundings, notes);
    const entries = renderEntries({ ...surroundings, context }, claim, handle);
    notes.push(...outputNotes({ ...surroundings, context }, claim, handle, entries));
    if (isRandom) notes.push(RANDOM_NOTE);
    return { subject, notes, entries };
  } catch (error) {
    return { subject, notes, entries: [], error: faultIn(error) };
  }
}

function bindCold(
  context: Context,
  given: Claim,
  { everyProvider }: Surroundings,
  notes: string[],
): { claim: Claim; handle: Handle } {
  // In a cluster, the client names the claimant and the admission policy vouches for it.
  const claimant = { name: given.metadata.annotations?.[context.names.keys.claimant] ?? 'claimant' };
  const admitted = runStages(
    { ...given, status: { claimant, ...given.status } },
    (claim) => ({ claim, hold: periodProblem(claim) }),
    assignProviders(context, everyProvider),
    requireOffered(context),
    (claim) => {
      if (!approve(context, given)(claim).hold) return { claim };
      notes.push('Nothing is created before the claim is approved.');
      return { claim: { ...claim, status: { ...claim.status, approval: { state: 'approved' } } } };
    },
    initialise(context),
    validate(context, undefined),
  );
  if (admitted.hold) throw new Problem(admitted.hold.reason, admitted.hold.message);
  const request = matchRequestOf(context, admitted.claim);
  if (request.waits) notes.push('No handle is built for this claim: it waits for a warm one, which may differ.');

  const at = wholeSeconds(context.now);
  const wanting = withWantedEntries(admitted.claim, request.entries);
  const name = drawHandleName(seededRandom(parseInt(context.seed!.slice(0, 8), 16)));
  const draft = handleFor(context, wanting, request.entries, name, at);
  const created = { uid: standInUid(request.claim), resourceVersion: '1', creationTimestamp: toTimestamp(at) };
  const stored = { ...draft, metadata: { ...draft.metadata, ...created } };
  const claim = withLifespanOf(context, committed(context, wanting, stored, at), stored, []);
  return { claim, handle: regenerated(context, stored, claim).handle };
}
