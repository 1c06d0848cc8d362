import { useEffect, useRef, type ReactNode } from 'react';
import uPlot from 'uplot';
import type { Sample } from '../../wire.js';

export interface Line {
  readonly label: string;
  /** A canvas cannot follow the theme, so it has to show on both backgrounds. */
  readonly colour: string;
  readonly isDashed?: boolean;
  valueOf(sample: Sample): number | undefined;
}

const HEIGHT = 170;
const SHORTEST_SECONDS = 60;
const STEPS = [1, 2, 5]
  .flatMap((step) => [1, 10, 100, 1000, 10_000].map((scale) => step * scale))
  .sort((a, b) => a - b);
const AXIS = {
  stroke: '#7d8896',
  grid: { stroke: '#7d889626', width: 1 },
  ticks: { show: false },
  font: '11px system-ui',
};

interface Props {
  label: string;
  lines: readonly Line[];
  samples: readonly Sample[];
  isPercent?: boolean;
}

export function Plot({ label, lines, samples, isPercent }: Props): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);

  useEffect(() => {
    const element = box.current!;
    const made = (plot.current = new uPlot(optionsOf(lines, isPercent), [[], ...lines.map(() => [])], element));
    const observer = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [lines, isPercent]);

  useEffect(() => {
    const values = lines.map((line) => samples.map((sample) => line.valueOf(sample) ?? null));
    plot.current?.setData([samples.map(({ at }) => at / 1000), ...values]);
  }, [lines, samples]);

  return <div className="plot" ref={box} role="img" aria-label={label} />;
}

function optionsOf(lines: readonly Line[], isPercent = false): uPlot.Options {
  const unit = isPercent ? '%' : '';
  const time = (seconds: number): string => new Date(seconds * 1000).toLocaleTimeString(undefined, { hour12: false });
  return {
    width: 0,
    height: HEIGHT,
    padding: [10, 22, 0, 0],
    cursor: { y: false, drag: { x: false, setScale: false } },
    scales: {
      x: { range: (_, min, max) => [Math.min(min, max - SHORTEST_SECONDS), max] },
      y: { range: (_, _min, max) => [0, isPercent ? 105 : Math.max(2, max ?? 0) * 1.15] },
    },
    axes: [
      { ...AXIS, size: 28, space: 80, values: (_, ticks) => ticks.map(time) },
      { ...AXIS, size: 44, space: 28, incrs: STEPS, values: (_, ticks) => ticks.map((tick) => `${tick}${unit}`) },
    ],
    series: [
      { class: 'time' },
      ...lines.map(({ label, colour, isDashed }): uPlot.Series => ({
        label,
        stroke: colour,
        width: 2,
        ...(isDashed ? { dash: [5, 5] } : { fill: `${colour}1f` }),
        paths: uPlot.paths.stepped!({ align: 1 }),
        points: { show: false },
        // Away from the cursor, the legend gives the latest value.
        value(self, value, series, index) {
          const shown = index === null ? self.data[series]?.at(-1) : value;
          return typeof shown === 'number' ? `${Math.round(shown)}${unit}` : '–';
        },
      })),
    ],
  };
}
