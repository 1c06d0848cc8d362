import type { SetSummary } from '../../../actors/rules/explain/claim-set.js';
import { cutMiddle } from '../../../protocols/runtime/text.js';
import { line, paragraph, styled, table, type Cell, type Screen } from '../layout.js';
import { SET_STYLES } from '../output.js';

const MAX_MESSAGE_BYTES = 400;
const ORDER = ['failing', 'waiting', 'ready', 'ended'];

/** The worst first. Nothing if there are none. */
export function setsText(screen: Screen, sets: readonly SetSummary[] | undefined, limit: number): string[] {
  if (!sets?.length) return [];
  const row = (set: SetSummary): [...Cell[], Cell] => [
    `${set.namespace}/${set.name}`,
    `${set.ready}/${set.count}`,
    set.start ?? '-',
    styled(SET_STYLES[set.state], set.reason),
    set.state === 'ready' || set.state === 'ended' ? '' : cutMiddle(set.message, MAX_MESSAGE_BYTES),
  ];
  const sorted = sets.toSorted((a, b) => ORDER.indexOf(a.state) - ORDER.indexOf(b.state));
  const titles = ['SET', 'READY', 'START', 'REASON', ''].map((text) => styled('dim', text)) as [...Cell[], Cell];
  return [
    line(screen, styled('bold', 'Sets')),
    ...table(screen, [titles, ...sorted.slice(0, limit).map(row)]),
    ...(sets.length > limit
      ? paragraph(screen, styled('dim', `And ${sets.length - limit} more, which --all lists.`))
      : []),
  ];
}
