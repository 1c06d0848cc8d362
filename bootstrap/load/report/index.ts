// One HTML file that needs nothing else: no script, no font, no request.
import { printable } from '../../printable.js';
import type { Verdict } from '../audit.js';
import type { Percentiles } from '../latencies.js';
import { duration, percent, remarksOn, waitOf, waitTexts, type Result } from '../result.js';
import { describeScenario } from '../scenario.js';
import type { Second } from '../timeline.js';
import { markup, type Markup } from './markup.js';
import { plot } from './plot.js';
import { STYLE } from './style.js';

export function reportOf(result: Result): string {
  const { run, outcome, scenario, target, workers, startedAt, busy } = result;
  const title = `poolkeeper load: ${scenario.shape}`;
  const notes = [...remarksOn(result), ...result.problems];
  const threads = Object.entries(busy ?? {}).map(([name, share]) => [name, percent(share)]);
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}, run ${run}</title><style>${STYLE}</style></head><body><main>
<header><h1>${title}</h1><span class="badge ${outcome}">${outcome}</span></header>
<p>${describeScenario(scenario)}, against ${printable(target.description)}.</p>
<p class="note">Run ${run} · seed ${scenario.seed} · ${startedAt.slice(0, 19).replace('T', ' ')} UTC · ${workers.length === 1 ? 'worker' : 'workers'}: ${printable(workers.join(', '))}</p>
${tiles(result)}
${notes.length > 0 && markup`<section><h2>Findings</h2>${list(notes)}</section>`}
${plots(result)}
<div class="pair">${waitTable(result)}${claimTable(result)}</div>
${table(['Invariants', ''], result.invariants.map(invariantRow))}
${busy && table(['Threads', 'busy'], threads)}
</main></body></html>
`.text;
}

function tiles(result: Result): Markup {
  const { claims, scenario, timeline, saturation } = result;
  const [median, , p99] = claims.served > 0 ? waitTexts(result, scenario.until) : [];
  const handles = claims.warm + claims.cold;
  const figures = [
    ['Claims served', `${claims.served} of ${claims.offered}`],
    [`Median time to ${scenario.until}`, median ?? '-'],
    ['99th percentile', p99 ?? '-'],
    // The findings quote a ramp's sustained rate, and a second peak beside it would only confuse.
    saturation
      ? ['Peak per second, over 3 s', saturation.servedPerSecond]
      : ['Peak per second', Math.max(0, ...timeline.map(({ served }) => served))],
    ['Got a warm handle', handles > 0 ? percent(claims.warm / handles) : '-'],
  ];
  return markup`<div class="tiles">${figures.map(([name, value]) => markup`<div class="tile"><span>${name}</span><b>${value}</b></div>`)}</div>`;
}

function plots({ timeline, scenario, saturation, poolAtStart, claims }: Result): Markup[] {
  const over = (pick: (second: Second) => number | undefined, atStart?: number): (number | undefined)[] => [
    atStart,
    ...timeline.map(pick),
  ];
  const waits = (percentile: keyof Percentiles) =>
    over((second) => (claims.served > 0 ? waitOf(second, scenario)?.[percentile] : undefined));
  const mark = saturation && { second: saturation.second, label: 'saturated' };
  const unserved = { name: 'timed out or failed', values: over(({ timedOut, failed }) => timedOut + failed) };
  return [
    plot({
      title: 'Latency',
      note: `From when a claim was due until it was ${scenario.until} or timed out, by the second in which its wait ended.`,
      series: [
        { name: 'slowest', colour: 'grey', values: waits('max') },
        { name: 'p90', colour: 'orange', values: waits('p90') },
        { name: 'median', colour: 'blue', values: waits('p50') },
      ],
      isLogarithmic: true,
      format: duration,
      mark,
    }),
    plot({
      title: 'Throughput',
      note: 'Claims in each second, and those still waiting at its end.',
      series: [
        { name: 'offered', colour: 'grey', values: over(({ offered }) => offered), isFilled: true },
        { name: 'waiting', colour: 'orange', values: over(({ waiting }) => waiting) },
        ...(claims.timedOut + claims.failed > 0 ? [{ ...unserved, colour: 'red' } as const] : []),
        { name: 'served', colour: 'blue', values: over(({ served }) => served) },
      ],
      mark,
    }),
    plot({
      title: 'Pool level',
      note: "The provider's unbound handles. While there are none, each claim has one built.",
      series: [
        { name: 'unbound', colour: 'grey', values: over(({ pool }) => pool?.available, poolAtStart?.available) },
        { name: 'ready', colour: 'green', values: over(({ pool }) => pool?.ready, poolAtStart?.ready), isFilled: true },
      ],
      mark,
    }),
  ];
}

function waitTable(result: Result): Markup {
  const { lagMs } = result;
  const rows = [
    ['Until bound', ...waitTexts(result, 'bound')],
    ['Until ready', ...waitTexts(result, 'ready')],
    ['Sent late by', ...[lagMs?.p50, lagMs?.p90, lagMs?.p99, lagMs?.max].map(duration)],
  ];
  return table(['Waits', 'p50', 'p90', 'p99', 'max'], rows);
}

function claimTable({ claims }: Result): Markup {
  return table(
    ['Claims not served', ''],
    [
      ['Timed out', claims.timedOut],
      ['Failed', claims.failed],
      ['Abandoned by the test', claims.abandoned],
    ],
  );
}

function invariantRow({ id, statement, checked, breaches, examples }: Verdict): Markup[] {
  const [colour, verdict] =
    breaches > 0 ? ['red', `broken (${breaches})`] : checked ? ['green', 'held'] : ['grey', 'not checked'];
  return [
    markup`<b>${id}</b> ${statement}${examples.length > 0 && list(examples)}`,
    markup`<b class="${colour}">${verdict}</b>`,
  ];
}

function table([title, ...headings]: string[], rows: (Markup | string | number)[][]): Markup {
  const head = markup`<tr><th><h2>${title}</h2></th>${headings.map((heading) => markup`<th>${heading}</th>`)}</tr>`;
  return markup`<section><table>${head}${rows.map((cells) => markup`<tr>${cells.map((cell) => markup`<td>${cell}</td>`)}</tr>`)}</table></section>`;
}

const list = (items: readonly string[]): Markup =>
  markup`<ul>${items.map((item) => markup`<li>${printable(item)}</li>`)}</ul>`;
