import type { ClaimState } from '../../../actors/rules/claim/state.js';
import type { PoolLevel } from '../../../actors/rules/explain/pool-level.js';
import { SHARD_COUNT } from '../../../actors/sharding/shards.js';
import { count, cutMiddle } from '../../../protocols/runtime/text.js';
import { line, paragraph, sections, span, styled, table, type Cell, type Screen } from '../layout.js';
import { STATE_STYLES, type Style } from '../output.js';
import { setsText } from './claim-sets.js';
import type { ClaimSummary, Overview } from './overview.js';
import { quotaPoolsText } from './quota-pools.js';
import { troubleWith, type Replicas } from './replicas.js';

const BAR_WIDTH = 12;
const MAX_CLAIMS = 20;
const MAX_MESSAGE_BYTES = 400;
const POOL_STYLES = { filled: 'green', filling: 'yellow', failing: 'red', ignored: 'dim', deleting: 'dim' } as const;

export function statusText(screen: Screen, overview: Overview, now: number, all = false): string[] {
  return sections(
    endings(screen, overview, now),
    pools(screen, overview),
    providers(screen, overview),
    quotaPoolsText(screen, overview.quotaPools, all ? Infinity : MAX_CLAIMS),
    replicasText(screen, overview.replicas),
    setsText(screen, overview.sets, all ? Infinity : MAX_CLAIMS),
    claims(screen, overview, now, all ? Infinity : MAX_CLAIMS),
  );
}

const heading = (screen: Screen, title: string, rest: string): string =>
  line(screen, styled('bold', title), styled('dim', rest));

const titles = (...texts: string[]): [...Cell[], Cell] => texts.map((text) => styled('dim', text)) as [...Cell[], Cell];

/** Each kind of part has a character of its own, so the bar reads without colour. No part above 0 is rounded away. */
export function bar(parts: readonly (readonly [number, string, Style])[]): Cell[] {
  const total = parts.reduce((sum, [amount]) => sum + amount, 0);
  if (total === 0) return [styled('dim', '·'.repeat(BAR_WIDTH))];
  const widths = parts.map(([amount]) => (amount > 0 ? Math.max(1, Math.round((amount / total) * BAR_WIDTH)) : 0));
  widths[widths.indexOf(Math.max(...widths))]! += BAR_WIDTH - widths.reduce((sum, width) => sum + width, 0);
  return parts.map(([, character, style], index) => styled(style, character.repeat(widths[index]!)));
}

function pools(screen: Screen, { pools, operatorNamespace }: Overview): string[] {
  const title = heading(screen, 'Pools', ` in ${operatorNamespace}`);
  if (!pools?.length) return [title, ...paragraph(screen, pools ? 'There are none.' : 'You may not list them.')];
  const hasUnhealthy = pools.some(({ unhealthy }) => unhealthy > 0);
  // The notes go between the rows, so the rows must not wrap.
  const [head, ...rows] = table({ ...screen, columns: Infinity }, [
    titles('NAME', 'LEVEL', 'READY', 'BUILDING', ...(hasUnhealthy ? ['UNHEALTHY'] : []), 'BOUND', 'STATE'),
    ...pools.map((pool) => poolRow(pool, hasUnhealthy)),
  ]);
  const under = ({ state, reason, message, notes }: PoolLevel): string[] => {
    const why = message ? [styled(POOL_STYLES[state], `${reason}: ${cutMiddle(message, MAX_MESSAGE_BYTES)}`)] : [];
    return [...why, ...notes].flatMap((cell) => paragraph(screen, cell, 4));
  };
  return [title, head!, ...pools.flatMap((pool, index) => [rows[index]!, ...under(pool)])];
}

function poolRow(pool: PoolLevel, hasUnhealthy: boolean): [...(Cell | Cell[])[], Cell] {
  const { name, wanted, ready, building, unhealthy, bound, state } = pool;
  const level = bar([
    [ready, '█', 'green'],
    [building, '▒', 'yellow'],
    [unhealthy, '×', 'red'],
    [Math.max(0, wanted - ready - building - unhealthy), '·', 'dim'],
  ]);
  const numbers = [building, ...(hasUnhealthy ? [unhealthy] : []), bound].map((amount) =>
    amount ? String(amount) : styled('dim', String(amount ?? '?')),
  );
  return [name, level, `${ready}/${wanted}`, ...numbers, styled(POOL_STYLES[state], state)];
}

function endings(screen: Screen, { missingKinds, held, stuckDeletions }: Overview, now: number): string[] {
  const alarm = (text: string): string[] => paragraph(screen, styled('red', text));
  const advice = 'Restore the missing halves, or let them go. To see them: poolkeeper brake list';
  const rows = stuckDeletions
    .slice(0, MAX_CLAIMS)
    .map(({ handle, since, message }): [...Cell[], Cell] => [
      handle,
      span(now - Date.parse(since)),
      styled('red', 'DeletionStuck'),
      cutMiddle(message, MAX_MESSAGE_BYTES),
    ]);
  return sections(
    missingKinds.flatMap((kind) => [heading(screen, 'CRDs', ''), ...alarm(`The CRD of ${kind} is not installed.`)]),
    held.length > 0
      ? [
          heading(screen, 'Brake', ': engaged'),
          ...alarm(`It holds ${count(held.length, 'environment')} whose claim or handle is missing. ${advice}`),
        ]
      : [],
    rows.length > 0 ? [heading(screen, 'Deletions', `: ${stuckDeletions.length} stuck`), ...table(screen, rows)] : [],
  );
}

function providers(screen: Screen, { providers }: Overview): string[] {
  if (!providers?.failing.length) return [];
  return [
    heading(screen, 'Providers', `: ${providers.failing.length} of ${providers.total} failing`),
    ...table(
      screen,
      providers.failing.map(({ name, reason, message }) => [
        name,
        styled('red', reason),
        cutMiddle(message, MAX_MESSAGE_BYTES),
      ]),
    ),
  ];
}

function claims(screen: Screen, { claims }: Overview, now: number, limit: number): string[] {
  if (!claims) return [heading(screen, 'Claims', ''), ...paragraph(screen, 'You may not list them; try -n.')];
  const { namespace, counts, notReady } = claims;
  const tally = Object.entries(counts)
    .filter(([, amount]) => amount > 0)
    .flatMap(([state, amount]) => [', ', styled(STATE_STYLES[state as ClaimState], `${amount} ${state}`)]);
  const title = heading(screen, 'Claims', ` in ${namespace ?? 'all namespaces'}: `);
  const summary = title + (tally.length > 0 ? line(screen, ...tally.slice(1)) : 'none');
  if (notReady.length === 0) return [summary];

  const hasQueue = notReady.slice(0, limit).some(({ queue }) => queue);
  // A position that was recorded earlier, and not worked out just now, is marked as approximate.
  const place = ({ queue }: ClaimSummary): string =>
    queue ? `${queue.observedAt ? '~' : ''}${queue.position} of ${queue.length}` : '';
  const row = (claim: ClaimSummary): [...Cell[], Cell] => [
    `${claim.namespace}/${claim.name}`,
    span(now - Date.parse(claim.since)),
    ...(hasQueue ? [place(claim)] : []),
    styled(STATE_STYLES[claim.state], claim.reason),
    cutMiddle(claim.message, MAX_MESSAGE_BYTES),
  ];
  const more = notReady.length > limit ? `And ${notReady.length - limit} more, which --all lists. ` : '';
  const example = `poolkeeper explain ${notReady[0]!.namespace}/${notReady[0]!.name}`;
  return [
    summary,
    ...table(screen, [
      titles('CLAIM', 'FOR', ...(hasQueue ? ['QUEUE'] : []), 'REASON', ''),
      ...notReady.slice(0, limit).map(row),
    ]),
    ...paragraph(screen, styled('dim', `${more}For the details of one: ${example}`)),
  ];
}

export function replicasText(screen: Screen, replicas: Replicas): string[] {
  const { members, why } = replicas;
  const trouble = troubleWith(replicas);
  const rows = members.map(({ identity, shards, state, priority }): [...(Cell | Cell[])[], Cell] => {
    const style = state === 'active' ? 'green' : state === 'silent' ? 'red' : 'yellow';
    const owned = state === 'silent' ? 0 : shards;
    const share = bar([
      [owned, '█', style],
      [SHARD_COUNT - owned, '·', 'dim'],
    ]);
    return [identity, share, count(owned, 'shard'), styled(style, priority ? `${state}, priority ${priority}` : state)];
  });
  return [
    heading(screen, 'Replicas', ''),
    ...table(screen, rows),
    ...(why ? paragraph(screen, styled('dim', why)) : []),
    ...(trouble ? paragraph(screen, styled('red', trouble)) : []),
  ];
}
