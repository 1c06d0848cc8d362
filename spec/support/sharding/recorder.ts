import type { Clock } from '../../../protocols/runtime/clock.js';
import type { Logger } from '../../../protocols/runtime/log.js';
import { type Metrics, noMetrics } from '../../../protocols/runtime/metrics.js';
import type { Random } from '../../../protocols/runtime/random.js';

/** A Runtime that keeps its log lines and metrics. */
export function recordingRuntime(clock: Clock, random: Random) {
  const lines: string[] = [];
  const counts = new Map<string, number>();
  const gauges = new Map<string, () => number>();
  const write = (level: string) => (fields: object, message: string) =>
    void lines.push(`${level} ${message} ${JSON.stringify(fields)}`);
  const log: Logger = {
    debug: write('debug'),
    info: write('info'),
    warn: write('warn'),
    error: write('error'),
    child: () => log,
  };
  const metrics: Metrics = {
    ...noMetrics,
    counter: ({ name }) => ({
      inc(labels, by = 1) {
        const key = `${name}{${Object.values(labels)}}`;
        counts.set(key, (counts.get(key) ?? 0) + by);
      },
    }),
    gauge: ({ name }, read) => void gauges.set(name, () => [...read()][0]![1]),
  };
  return { clock, random, log, metrics, lines, counts, gauge: (name: string) => gauges.get(name)?.() };
}
