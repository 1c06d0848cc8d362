export interface Point {
  readonly hitRate: number;
  readonly idleHours: number;
}

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [760, 470, 64, 736, 48, 410];
const [MAX_HOURS, MIN_RATE] = [4000, 0.7];
const COLOURS = ['#555555', '#0072b2', '#009e73', '#d55e00'];

const x = (hours: number) => Math.round(LEFT + ((RIGHT - LEFT) * hours) / MAX_HOURS);
const y = (rate: number) => Math.round(BOTTOM - ((BOTTOM - TOP) * (rate - MIN_RATE)) / (1 - MIN_RATE));

const line = (x1: number, y1: number, x2: number, y2: number, colour: string, more = '') =>
  `<line x1="${x1}" y1="${y1}" x2="${x2}" y2="${y2}" stroke="${colour}" ${more}/>`;
const text = (left: number, top: number, words: string, anchor = 'middle', more = '') =>
  `<text x="${left}" y="${top}" text-anchor="${anchor}" ${more}>${words}</text>`;

/** Warm-hit rate against idle time, one curve for each way of sizing a pool. */
export function plot(curves: Record<string, readonly Point[]>, goal: number): string {
  const steps = (count: number) => Array.from({ length: count + 1 }, (_, step) => step);
  const parts = [
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="white"/>`,
    text(LEFT, 26, 'Claims that find a ready handle, against idle time', 'start', 'font-size="16"'),
    ...steps(MAX_HOURS / 500).flatMap((step) => [
      line(x(step * 500), TOP, x(step * 500), BOTTOM, '#e4e4e4'),
      text(x(step * 500), BOTTOM + 20, String(step * 500)),
    ]),
    ...steps(6).flatMap((step) => [
      line(LEFT, y(1 - step / 20), RIGHT, y(1 - step / 20), '#e4e4e4'),
      text(LEFT - 8, y(1 - step / 20) + 4, `${100 - step * 5}%`, 'end'),
    ]),
    text((LEFT + RIGHT) / 2, HEIGHT - 14, 'Idle handle-hours a week'),
    line(LEFT, y(goal), RIGHT, y(goal), '#000000', 'stroke-dasharray="5 4"'),
    ...Object.entries(curves).flatMap(([name, points], index) => {
      const colour = COLOURS[index]!;
      const shown = points.filter(({ hitRate, idleHours }) => hitRate >= MIN_RATE && idleHours <= MAX_HOURS);
      const path = shown.map(({ hitRate, idleHours }) => `${x(idleHours)},${y(hitRate)}`).join(' ');
      const row = BOTTOM - 96 + 22 * index;
      return [
        `<polyline points="${path}" fill="none" stroke="${colour}" stroke-width="2"/>`,
        ...shown.map((at) => `<circle cx="${x(at.idleHours)}" cy="${y(at.hitRate)}" r="3" fill="${colour}"/>`),
        line(RIGHT - 280, row, RIGHT - 256, row, colour, 'stroke-width="3"'),
        text(RIGHT - 248, row + 4, name, 'start'),
      ];
    }),
  ];
  const size = `width="${WIDTH}" height="${HEIGHT}" viewBox="0 0 ${WIDTH} ${HEIGHT}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13">\n${parts.join('\n')}\n</svg>\n`;
}
