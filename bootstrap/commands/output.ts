// How commands print: `-o json` for programs, and colour only on a terminal.
import { Option, type Command } from 'commander';
import type { ClaimState } from '../../actors/rules/claim/state.js';
import { printable } from '../printable.js';

export { printable };

export interface OutputFlags {
  readonly output: 'text' | 'json';
}

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;

export type Style = keyof typeof CODES;
export type Paint = (style: Style, text: string) => string;

export function withOutputFlag(command: Command): Command {
  return command.addOption(
    new Option('-o, --output <format>', 'the output format').choices(['text', 'json']).default('text'),
  );
}

export function painter(stream: { readonly isTTY?: boolean } = process.stdout, env = process.env): Paint {
  const hasColour = stream.isTTY === true && !env.NO_COLOR && env.TERM !== 'dumb';
  return (style, text) => (hasColour ? `\u001b[${CODES[style]}m${text}\u001b[0m` : text);
}

/** Escapes what JSON and YAML may hold as it is, but a terminal would obey. Such text must stand in double quotes. */
export function withEscapes(serialised: string): string {
  return serialised.replace(/[^\n\t -~]+/g, printable);
}

export function printJson(value: unknown, indent = 2): void {
  process.stdout.write(`${withEscapes(JSON.stringify(value, null, indent))}\n`);
}

export const STATE_STYLES: Readonly<Record<ClaimState, Style>> = {
  ready: 'green',
  provisioning: 'cyan',
  waiting: 'yellow',
  failing: 'red',
  detached: 'dim',
  deleting: 'dim',
  ignored: 'dim',
};

export const SET_STYLES = { ready: 'green', waiting: 'yellow', failing: 'red', ended: 'dim' } as const;
