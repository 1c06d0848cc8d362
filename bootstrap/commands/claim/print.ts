// Prints a claim's or a set's outputs. Formats for programs hold the secret ones, and those for people hide them.
import { stringify } from 'csv-stringify/sync';
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import type { Booking, Client, Environment, Seat } from '../../client/index.js';
import { screenOf, span, styled, table, type Cell } from '../layout.js';
import { printJson } from '../output.js';
import type { ClaimFlags } from './request.js';
import { say } from './tenant.js';
import { exportsOf, variablesOf } from './variables.js';

const MASK = '********';

const timestampOf = (time: Date | undefined): string | null => (time ? toTimestamp(time.getTime()) : null);

export function ending({ runtime }: Client, endsAt: Date): string {
  const leftMs = endsAt.getTime() - runtime.clock.now();
  const unitMs = leftMs > 600_000 ? 60_000 : 1000;
  return `ends at ${timestampOf(endsAt)}, in ${span(Math.round(leftMs / unitMs) * unitMs)}`;
}

export function printClaim(environment: Environment, flags: ClaimFlags): void {
  const { namespace, uid, isCreated, outputs } = environment;
  if (flags.output === 'env') return void process.stdout.write(exportsOf(variablesOf(environment)));
  if (flags.output === 'json') return printJson({ namespace, uid, created: isCreated, ...jsonOf(environment) });
  if (flags.output === 'csv' || flags.output === 'table') return printSeats([environment], flags);
  const rows = Object.keys(outputs).map((name): [Cell, Cell] => [name, shown(environment, name, flags)]);
  printTable([[styled('bold', 'Claim'), styled('bold', environment.name)], ...rows], [environment], flags);
}

export function printSet({ name, namespace, uid, isCreated, set, seats }: Booking, flags: ClaimFlags): void {
  if (flags.output !== 'json') return printSeats(seats, flags);
  const { start = null, end = null } = set.spec;
  printJson({ name, namespace, uid, created: isCreated, start, end, seats: seats.map(jsonOf) });
}

/** With CRLF line ends, as RFC 4180 has them. What a spreadsheet would run as a formula gets a leading apostrophe. */
export function csvOf(seats: readonly Seat[]): string {
  const names = outputNames(seats);
  const rows = seats.map((seat) => [...leadOf(seat), ...names.map((name) => valueOf(seat, name))]);
  // An output's name has no dash, so these cannot be the names of outputs.
  const head = ['claim-name', 'claim-state', 'claim-end', ...names];
  return stringify([head, ...rows], { escape_formulas: true, quoted: true, record_delimiter: 'windows' });
}

function printSeats(seats: readonly Seat[], flags: ClaimFlags): void {
  if (flags.output === 'csv') return void process.stdout.write(csvOf(seats));
  const names = outputNames(seats);
  const head = ['CLAIM', 'STATE', 'ENDS', ...names.map((name) => name.toUpperCase())].map((text) =>
    styled('dim', text),
  );
  const rows = seats.map((seat) => [...leadOf(seat), ...names.map((name) => shown(seat, name, flags))]);
  printTable([head, ...rows] as [...Cell[], Cell][], seats, flags);
}

function printTable(rows: readonly [...Cell[], Cell][], seats: readonly Seat[], flags: ClaimFlags): void {
  // A value is never wrapped, so that it can be copied.
  process.stdout.write(`${table({ ...screenOf(), columns: Infinity }, rows, 0).join('\n')}\n`);
  if (!flags.showSecrets && !flags.quiet && seats.some(({ secretOutputs }) => secretOutputs.length > 0))
    say('Secret outputs are hidden. They are printed with --show-secrets, and with -o env, json or csv');
}

const outputNames = (seats: readonly Seat[]): string[] => [
  ...new Set(seats.flatMap(({ outputs }) => Object.keys(outputs))),
];

const leadOf = ({ name, progress, endsAt }: Seat): string[] => [name, progress.state, timestampOf(endsAt) ?? ''];

const valueOf = ({ outputs }: Seat, name: string): string => (Object.hasOwn(outputs, name) ? outputs[name]! : '');

const shown = (seat: Seat, name: string, { showSecrets }: ClaimFlags): string =>
  !showSecrets && seat.secretOutputs.includes(name) ? MASK : valueOf(seat, name);

function jsonOf({ name, progress: { state, reason }, endsAt, outputs }: Seat): object {
  return { name, state, reason, endsAt: timestampOf(endsAt), outputs };
}
