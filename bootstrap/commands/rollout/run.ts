import { pinsOf, previousPinsOf, undone } from '../../../actors/rules/rollout/pins.js';
import { newRevision, revisionName } from '../../../actors/rules/rollout/revisions.js';
import { lastPromotion } from '../../../actors/rules/rollout/undo.js';
import type { Handle } from '../../../protocols/api/resources.js';
import type { KubernetesApi } from '../../../protocols/kubernetes/api.js';
import { isAlreadyExists } from '../../../protocols/kubernetes/errors.js';
import { keyOf } from '../../../protocols/kubernetes/object.js';
import { count } from '../../../protocols/runtime/text.js';
import { confirm } from '../confirm.js';
import { openApi, type ConnectionFlags } from '../connection.js';
import { screenOf } from '../layout.js';
import { printable, printJson, type OutputFlags } from '../output.js';
import { edit, promote, type Pace } from './promote.js';
import { readRollout, type Rollout } from './read.js';
import { format, summarise } from './summary.js';

export type StatusFlags = ConnectionFlags & OutputFlags;

export interface MoveFlags extends ConnectionFlags, Pace {
  readonly namespace?: string;
  readonly count?: number;
  readonly from?: number;
  readonly yes?: boolean;
}

const MAX_LISTED = 20;

const say = (text: string): void => void process.stdout.write(`${printable(text)}\n`);

function list(lines: readonly string[]): void {
  for (const line of lines.slice(0, MAX_LISTED)) say(`  ${line}`);
  if (lines.length > MAX_LISTED) say(`  and ${lines.length - MAX_LISTED} more`);
}

export async function status(provider: string, flags: StatusFlags): Promise<void> {
  const reader = await openApi(flags);
  const revisions = summarise(await readRollout(reader, provider).finally(() => reader.api.close()));
  if (flags.output === 'json') printJson({ provider, revisions });
  else process.stdout.write(`${format(screenOf(), revisions).join('\n')}\n`);
}

/** Gives the exit code. */
export async function move(direction: 'promote' | 'undo', provider: string, flags: MoveFlags): Promise<number> {
  const reader = await openApi(flags);
  try {
    const rollout = await readRollout(reader, provider);
    const { names, current } = rollout;
    const targetOf = (handle: Handle): string | undefined =>
      direction === 'promote' ? current.hash : previousPinsOf(names, handle).get(provider);
    const selected = rollout.handles
      .filter((handle) => ![undefined, pinsOf(names, handle).get(provider)].includes(targetOf(handle)))
      .filter((handle) => !names.isIgnored(handle))
      .filter(({ spec }) => flags.namespace === undefined || spec.resourceClaim?.namespace === flags.namespace);
    const last = direction === 'undo' ? lastPromotion({ ...rollout, provider }, selected, flags.from) : undefined;
    if (last?.isEarlier) {
      say('The latest promotion has been undone already, so nothing was moved.');
      say(`To undo the earlier one of ${count(last.handles.length, 'handle')} too, add --from ${last.revision}.`);
      return 0;
    }
    const chosen = (direction === 'promote' ? selected : (last?.handles ?? [])).slice(0, flags.count);
    if (chosen.length === 0) {
      const where = flags.namespace === undefined ? '' : ` of a claim in ${flags.namespace}`;
      const on = flags.from === undefined ? '' : ` on revision ${flags.from}`;
      say(
        `No handle${where}${on} ${direction === 'promote' ? 'is on an earlier revision' : 'has a promotion to undo'}.`,
      );
      return 0;
    }

    const label = (hash: string | undefined): string =>
      String(rollout.revisions.find(({ data }) => data.hash === hash)?.revision ?? hash);
    const line = (handle: Handle): string =>
      `${keyOf(handle.spec.resourceClaim ?? handle.metadata)} (${handle.metadata.name}): ` +
      `revision ${label(pinsOf(names, handle).get(provider))} to ${label(targetOf(handle))}`;
    say(`This moves ${count(chosen.length, 'handle')} of ResourceProvider ${provider}:`);
    list(chosen.map(line));
    if (!flags.yes && !(await confirm('Go ahead?'))) return 1;
    return await (last ? back(reader.api, rollout, chosen, last.order) : forward(reader.api, rollout, chosen, flags));
  } finally {
    reader.api.close();
  }
}

async function forward(api: KubernetesApi, rollout: Rollout, chosen: readonly Handle[], pace: Pace): Promise<number> {
  const { names, current, revisions } = rollout;
  // The provider may be edited again before the operator has stored this revision.
  if (!revisions.some(({ data }) => data.hash === current.hash)) {
    await api.create(newRevision(names, current, revisions)).catch((error: unknown) => {
      if (!isAlreadyExists(error)) throw error;
    });
  }
  const troubles = await promote(api, rollout, chosen, pace, (done) => say(`Promoted ${done} of ${chosen.length}`));
  if (troubles.length === 0) return 0;
  say('Stopped, because promoted handles are not ready:');
  list(troubles);
  say(`To move them back: poolkeeper rollout undo ${current.provider}. To wait longer, add --timeout.`);
  return 1;
}

async function back(api: KubernetesApi, rollout: Rollout, chosen: readonly Handle[], order: number): Promise<number> {
  const { names, revisions } = rollout;
  const { provider } = rollout.current;
  for (const hash of new Set(chosen.map((handle) => previousPinsOf(names, handle).get(provider)!))) {
    if (!revisions.some(({ data }) => data.hash === hash))
      throw new Error(`ControllerRevision ${revisionName({ provider, hash })} is missing, so nothing was moved`);
  }
  for (const handle of chosen) await edit(api, handle, (stored) => undone(names, stored, provider, order));
  say(`Moved ${count(chosen.length, 'handle')} back. New claims still get the provider as it is now.`);
  return 0;
}
