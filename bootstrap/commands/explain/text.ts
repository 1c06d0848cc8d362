import type { Explanation } from '../../../actors/rules/explain/explanation.js';
import { MASK } from '../../../actors/rules/explain/masking.js';
import type { Difference, Fit, PoolMatch } from '../../../actors/rules/explain/matching.js';
import type { QueuePlace } from '../../../actors/rules/explain/queue.js';
import { instantOf } from '../../../protocols/api/time.js';
import type { Json, JsonObject } from '../../../protocols/json/value.js';
import { keyOf } from '../../../protocols/kubernetes/object.js';
import { count, shorten } from '../../../protocols/runtime/text.js';
import { line, paragraph, sections, span, styled, table, type Cell, type Screen } from '../layout.js';
import { STATE_STYLES } from '../output.js';

/** JSON output has everything. */
const MOST = { names: 4, groups: 5, differences: 8, otherPools: 12, characters: 80, values: 20 };
const MARKS = { ready: styled('green', '✓'), pending: styled('yellow', '…'), failing: styled('red', '✗') };

export function explanationText(screen: Screen, explanation: Explanation, now: number): string[] {
  const titled = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [line(screen, styled('bold', title)), ...lines] : [];
  return sections(
    headline(screen, explanation, now),
    table(screen, particulars(explanation, now)),
    titled('Resources', resources(screen, explanation)),
    titled(explanation.handle ? 'Pools, for another claim like it' : 'Pools', pools(screen, explanation)),
    titled('Events', events(screen, explanation, now)),
  );
}

function headline(screen: Screen, explanation: Explanation, now: number): string[] {
  const { state, reason, message, advice, since, outOfDate, leftovers, missingPools, handle } = explanation;
  const style = STATE_STYLES[state];
  const cause = reason.toLowerCase() === state ? '' : `: ${reason}`;
  return [
    line(
      screen,
      styled('bold', `ResourceClaim ${keyOf(explanation)}`),
      ' is ',
      styled(style, state + cause),
      styled('dim', ` (for ${span(now - Date.parse(since))})`),
    ),
    ...paragraph(screen, message),
    ...(outOfDate ? paragraph(screen, styled('yellow', 'The operator has not yet answered its latest change.')) : []),
    ...(leftovers ? paragraph(screen, styled('yellow', leftovers)) : []),
    ...(missingPools
      ? paragraph(screen, styled('yellow', `${handle ? 'When it was bound: ' : ''}${missingPools}`))
      : []),
    // A command in it must stay on one line, to be copied.
    ...(advice
      ? paragraph(advice.includes('kubectl') ? { ...screen, columns: Infinity } : screen, styled('cyan', advice))
      : []),
  ];
}

function particulars(explanation: Explanation, now: number): [Cell, Cell][] {
  const { provider, queue, handle, lifespan, costPerHour, summary, outputs, outputSecret, claimant } = explanation;
  const hidden = outputSecret?.secretOutputs.map((name) => [name, MASK]) ?? [];
  const rows = {
    Provider: provider?.name,
    Parameters: pairs(provider?.parameterValues),
    Queue: queue && queueText(queue, now),
    Handle: handle && `${handle.name}${handle.pool ? `, warm from ResourcePool ${handle.pool}` : ''}`,
    Lifespan: lifespan && lifespanText(lifespan, now),
    Cost: costPerHour === undefined ? undefined : `${costPerHour} an hour`,
    Summary: pairs(summary),
    Outputs: pairs({ ...outputs, ...Object.fromEntries(hidden) }),
    Secret: outputSecret?.name,
    Claimant: claimant?.name ?? claimant?.message,
  };
  return Object.entries(rows).flatMap(([title, text]) => (text ? [[styled('dim', title), text]] : []));
}

function queueText({ name, position, length, priority, observedAt }: QueuePlace, now: number): string {
  const age = observedAt && `as recorded ${span(now - Date.parse(observedAt))} ago`;
  return [`position ${position} of ${length} for ${name}`, priority && `priority ${priority}`, age]
    .filter(Boolean)
    .join(', ');
}

function lifespanText(
  { end, requestedEnd, maximum, relativeMaximum }: NonNullable<Explanation['lifespan']>,
  now: number,
): string {
  const at = instantOf(end);
  if (at === undefined) return 'no end';
  const limits = [maximum && `maximum ${maximum}`, relativeMaximum && `relativeMaximum ${relativeMaximum}`];
  const cut = (instantOf(requestedEnd) ?? at) > at && `${requestedEnd} was asked for`;
  const when = at > now ? `ends in ${span(at - now)}, at ${end}` : `ended at ${end}`;
  return [when, cut, ...limits].filter(Boolean).join('; ');
}

function resources(screen: Screen, { resources }: Explanation): string[] {
  return table(
    screen,
    resources.map(({ name, object, state, message }) => [
      [MARKS[state], ` ${name}`],
      object ? `${object.kind} ${keyOf(object)}` : styled('dim', '-'),
      state === 'ready' ? styled('dim', message) : message,
    ]),
  );
}

function pools(screen: Screen, { matching }: Explanation): string[] {
  if ('unavailable' in matching) return paragraph(screen, styled('dim', `Not compared: ${matching.unavailable}`));
  if (matching.pools.length === 0) return paragraph(screen, 'There is no pool, and no unbound handle.');
  const others = matching.pools.filter(({ related }) => !related).map(titleOf);
  return [
    ...(others.length === matching.pools.length
      ? paragraph(screen, "None has handles for this claim's providers.")
      : []),
    ...matching.pools.filter(({ related }) => related).flatMap((one) => pool(screen, one, matching.best)),
    ...(others[0]
      ? paragraph(screen, styled('dim', `For other providers: ${some(others, MOST.otherPools).join(', ')}`))
      : []),
  ];
}

const titleOf = ({ name }: PoolMatch): string => name ?? '(outside any pool)';

function pool(screen: Screen, match: PoolMatch, best: string | undefined): string[] {
  const { handles, next, notes } = match;
  const total = handles.flatMap(({ names }) => names).length;
  const good = handles.flatMap(({ matches, names }) => (matches ? names : []));
  const mark = good.length > 0 ? MARKS.ready : next?.matches ? MARKS.pending : MARKS.failing;
  const outlook = next ? `the next that it builds would ${next.matches ? '' : 'not '}match` : 'it cannot build one';
  const verdict =
    total === 0
      ? `no unbound handle; ${outlook}`
      : `${good.length} of ${count(total, 'unbound handle')} ${good.length === 1 ? 'matches' : 'match'}`;
  const groups = handles.slice(0, MOST.groups).flatMap((group) => {
    const names = group.names.map((name) => (name === best ? `${name} (first choice)` : name));
    const traits = [group.ready ? 'ready' : 'not ready', ...(group.outdated ? ['outdated'] : [])].join(', ');
    const title = `${some(names, MOST.names).join(', ')}: ${traits}`;
    return [...paragraph(screen, styled('dim', title), 6), ...causes(screen, group, 8)];
  });
  const left = handles.slice(MOST.groups).flatMap(({ names }) => names).length;
  return [
    line(screen, '  ', mark, ` ${titleOf(match)}: ${verdict}`),
    ...groups,
    ...(left > 0 ? paragraph(screen, styled('dim', `and ${left} more, which -o json shows`), 6) : []),
    ...(next ? causes(screen, next, 6) : []),
    ...notes.flatMap((note) => paragraph(screen, note, 6)),
  ];
}

function causes(screen: Screen, { reasons, differences }: Fit, indent: number): string[] {
  return [...reasons, ...some(differences.map(differenceText), MOST.differences)].flatMap((text) =>
    paragraph(screen, text, indent),
  );
}

function differenceText({ entry, path, has, wants, redacted }: Difference): string {
  if (redacted) return `${entry}: ${path} differs (its values are redacted)`;
  return `${entry}: ${path} is ${has === undefined ? 'not set' : shown(has)}, and the claim wants ${shown(wants!)}`;
}

function events(screen: Screen, { events }: Explanation, now: number): string[] {
  return table(
    screen,
    (events ?? []).map(({ at, type, reason, message }) => [
      styled('dim', `${span(now - Date.parse(at))} ago`),
      type === 'Warning' ? styled('yellow', reason) : reason,
      message,
    ]),
  );
}

const shown = (value: Json): string => shorten(JSON.stringify(value), MOST.characters);

function pairs(values: JsonObject = {}): string {
  const texts = Object.entries(values).map(([key, value]) => `${shorten(key, MOST.characters)}=${shown(value)}`);
  return some(texts, MOST.values).join(', ');
}

function some(items: string[], limit: number): string[] {
  return items.length > limit ? [...items.slice(0, limit), `and ${items.length - limit} more`] : items;
}
