// A line plot over the seconds of a run, as SVG with no script. Hovering over a second shows its values.
import { markup, type Markup } from './markup.js';

export interface Series {
  readonly name: string;
  readonly colour: 'blue' | 'orange' | 'red' | 'green' | 'grey';
  /** By second, from 0. Undefined leaves a gap. */
  readonly values: readonly (number | undefined)[];
  readonly isFilled?: boolean;
}

export interface Plot {
  readonly title: string;
  readonly note: string;
  readonly series: readonly Series[];
  /** In powers of ten, for values that span several. */
  readonly isLogarithmic?: boolean;
  readonly format?: (value: number) => string;
  readonly mark?: { readonly second: number; readonly label: string };
}

const [WIDTH, HEIGHT] = [960, 220];
const [LEFT, RIGHT, TOP, BOTTOM] = [64, WIDTH - 24, 12, HEIGHT - 26];
/** With more seconds than this, only a point between two gaps gets a dot. */
const MAX_DOTS = 45;

export function plot({ title, note, series, isLogarithmic, format = String, mark }: Plot): Markup {
  const last = Math.max(1, ...series.map(({ values }) => values.length - 1));
  const all = series.flatMap(({ values }) => values.filter((value) => value !== undefined));
  const ticks = isLogarithmic && all.length > 0 ? powersAround(all) : stepsUpTo(Math.max(1, ...all), 4);
  const scale = isLogarithmic && all.length > 0 ? Math.log10 : (value: number): number => value;
  const [low, high] = [scale(ticks[0]!), scale(ticks.at(-1)!)];
  const x = (second: number): number => tenths(LEFT + ((RIGHT - LEFT) * second) / last);
  const y = (value: number): number => tenths(BOTTOM - ((BOTTOM - TOP) * (scale(value) - low)) / (high - low));

  const draw = ({ colour, values, isFilled }: Series): Markup => {
    const has = (second: number): boolean => values[second] !== undefined;
    const seconds = [...values.keys()].filter(has);
    const path = seconds.map((at) => `${has(at - 1) ? 'L' : 'M'}${x(at)} ${y(values[at]!)}`).join('');
    const dots = seconds.filter((at) => last <= MAX_DOTS || !(has(at - 1) || has(at + 1)));
    const area = isFilled && path && markup`<path class="area" d="${path}V${BOTTOM}H${x(seconds[0]!)}Z"/>`;
    return markup`<g class="${colour}">${area}<path class="line" d="${path}"/>${dots.map(
      (at) => markup`<circle cx="${x(at)}" cy="${y(values[at]!)}" r="2.5"/>`,
    )}</g>`;
  };
  const column = (second: number): Markup => {
    const lines = series.flatMap(({ name, values }) =>
      values[second] === undefined ? [] : `\n${name}: ${format(values[second])}`,
    );
    const width = (RIGHT - LEFT) / last;
    return markup`<rect class="column" x="${tenths(x(second) - width / 2)}" y="${TOP}" width="${width.toFixed(2)}" height="${BOTTOM - TOP}"><title>Second ${second}${lines}</title></rect>`;
  };

  const grid = ticks.map(
    (tick) =>
      markup`<path class="grid" d="M${LEFT} ${y(tick)}H${RIGHT}"/><text x="${LEFT - 8}" y="${y(tick) + 4}" text-anchor="end">${format(tick)}</text>`,
  );
  const times = stepsUpTo(last, 10)
    .filter((second) => second <= last)
    .map((second) => markup`<text x="${x(second)}" y="${HEIGHT - 6}" text-anchor="middle">${second} s</text>`);
  const marker =
    mark &&
    markup`<path class="mark" d="M${x(mark.second)} ${TOP}V${BOTTOM}"/><text x="${x(mark.second) - 6}" y="${TOP + 14}" text-anchor="end">${mark.label}</text>`;
  return markup`<section><header><h2>${title}</h2><ul class="legend">${series.map(
    ({ name, colour }) => markup`<li><i class="${colour}"></i>${name}</li>`,
  )}</ul></header><p class="note">${note}</p>
<div class="plot"><svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${title}">${grid}${times}${series.map(draw)}${marker}${Array.from({ length: last + 1 }, (_, second) => column(second))}</svg></div></section>\n`;
}

const tenths = (value: number): number => Math.round(10 * value) / 10;

/** Round whole numbers from 0 to the first that reaches `most`, in at most about `count` steps. */
function stepsUpTo(most: number, count: number): number[] {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(most / count)));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power * count >= most)!;
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
}

function powersAround(values: readonly number[]): number[] {
  const low = Math.floor(Math.log10(Math.min(...values)));
  const high = Math.max(low + 1, Math.ceil(Math.log10(Math.max(...values))));
  return Array.from({ length: high - low + 1 }, (_, index) => 10 ** (low + index));
}
