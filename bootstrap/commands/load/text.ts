// Progress and the summary, for a terminal.
import { remarksOn, waitOf, waitText, waitTexts, type Result } from '../../load/result.js';
import type { Scenario } from '../../load/scenario.js';
import type { Second } from '../../load/timeline.js';
import { printable, type Paint } from '../output.js';

const row = (cells: readonly (string | number)[]): string => cells.map((cell) => String(cell).padStart(9)).join('');

export const PROGRESS_HEADING = row(['second', 'offered', 'served', 'waiting', 'p50', 'p99', 'pool']);

export function progressLine(second: Second, scenario: Scenario): string {
  const wait = waitOf(second, scenario);
  const { offered, served, waiting, pool } = second;
  const waits = [wait?.p50, wait?.p99].map((ms) => waitText(ms, scenario.until, second.timedOut, scenario));
  return row([second.second, offered, served, waiting, ...waits, pool?.ready ?? '-']);
}

export function summaryOf(result: Result, paint: Paint): string {
  const { claims, invariants, outcome } = result;
  const waits = (state: Scenario['until']): string => state.padEnd(7) + row(waitTexts(result, state));
  const held = invariants.filter(({ checked, breaches }) => checked && breaches === 0).map(({ id }) => id);
  const lines = [
    '',
    `${claims.offered} claims: ${claims.served} served, ${claims.timedOut} timed out, ${claims.failed} failed, ${claims.abandoned} abandoned. Handles: ${claims.warm} warm, ${claims.cold} cold.`,
    paint('dim', ' '.repeat(7) + row(['p50', 'p90', 'p99', 'max'])),
    waits('bound'),
    waits('ready'),
    ...remarksOn(result),
    `Invariants that held: ${held.join(', ') || 'none'}`,
    ...invariants
      .filter(({ breaches }) => breaches > 0)
      .map(({ id, breaches, examples }) => paint('red', `${id} broken (${breaches}): ${printable(examples[0] ?? '')}`)),
    ...result.problems.map((problem) => paint('yellow', printable(problem))),
    paint(
      ({ passed: 'green', failed: 'red', interrupted: 'yellow' } as const)[outcome],
      `Run ${result.run} ${outcome}.`,
    ),
  ];
  return `${lines.join('\n')}\n`;
}
