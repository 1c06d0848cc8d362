import { explanationOfSet, type SetExplanation } from '../../../actors/rules/explain/claim-set.js';
import type { ClaimSet } from '../../../protocols/api/claim-set.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { absentIfNotServed, isForbidden } from '../../../protocols/kubernetes/errors.js';
import { keyOf } from '../../../protocols/kubernetes/object.js';
import { count } from '../../../protocols/runtime/text.js';
import { line, paragraph, sections, styled, table, type Cell, type Screen } from '../layout.js';
import { SET_STYLES } from '../output.js';
import type { Reader } from '../reading.js';

/** JSON output has every seat. */
const MOST_GROUPS = 20;

/** Undefined if there is no such set, or the user may not read it. */
export async function explainSet(
  { api, names }: Reader,
  namespace: string,
  name: string,
  now: number,
): Promise<SetExplanation | undefined> {
  const set = await api
    .get<ClaimSet>(names.reference('claimSet', name, namespace))
    .catch((error: unknown) => (isForbidden(error) ? undefined : absentIfNotServed(error)));
  return set && explanationOfSet(names, set, await api.list<Claim>(names.kinds.claim, { namespace }), now);
}

export function setText(screen: Screen, set: SetExplanation): string[] {
  const { state, reason, message, seats, namespace, missingPools } = set;
  const cause = reason.toLowerCase() === state ? '' : `: ${reason}`;
  const particulars = {
    Seats: `${set.ready} ready, ${set.waiting} waiting, ${set.failed} failed, ${set.ended} ended`,
    'Taken from': set.holdFrom,
    Start: set.start,
    End: set.end,
  };
  const troubled = ['failed', 'waiting'].flatMap((one) => seats.filter((seat) => seat.state === one));
  const rows = [...new Set(troubled.map((seat) => seat.reason))]
    .slice(0, MOST_GROUPS)
    .map((why): [Cell, Cell, Cell] => {
      const [first, ...others] = troubled.filter((seat) => seat.reason === why);
      const who = others.length > 0 ? `${first!.name} and ${count(others.length, 'other')}` : first!.name;
      return [who, styled(first!.state === 'failed' ? 'red' : 'yellow', why), first!.message];
    });
  const example = troubled.find((seat) => seat.reason !== 'NotMade');
  return sections(
    [
      line(screen, styled('bold', `ResourceClaimSet ${keyOf(set)}`), ' is ', styled(SET_STYLES[state], state + cause)),
      ...paragraph(screen, message),
      ...(missingPools && !message.includes(missingPools) ? paragraph(screen, styled('yellow', missingPools)) : []),
    ],
    table(
      screen,
      Object.entries(particulars).flatMap(([title, text]): [Cell, Cell][] =>
        text ? [[styled('dim', title), text]] : [],
      ),
    ),
    table(screen, rows),
    example
      ? paragraph(screen, styled('dim', `For the details of one: poolkeeper explain ${namespace}/${example.name}`))
      : [],
  );
}
