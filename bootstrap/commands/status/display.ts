// Shows one overview after another: in place on a terminal, and otherwise whenever there is news.
import { toTimestamp } from '../../../protocols/kubernetes/object.js';
import { line, paragraph, screenOf, styled } from '../layout.js';
import { printJson } from '../output.js';
import type { Overview } from './overview.js';
import { statusText } from './text.js';

/** `stale` says why the watches are not running. */
export type Frame = Overview & { readonly stale?: string };

export interface Display {
  show(frame: Frame, now: number): void;
  close(): void;
}

const CSI = '\u001b[';
/** The alternate screen, with no cursor and no wrapping of long lines. */
const [ENTER, LEAVE] = [`${CSI}?1049h${CSI}?25l${CSI}?7l`, `${CSI}?7h${CSI}?25h${CSI}?1049l`];

export function displayFor({ output, all }: { output: string; all?: boolean }): Display {
  const textOf = (frame: Frame, now: number): string[] => {
    const screen = screenOf();
    const stale = frame.stale ? paragraph(screen, styled('red', `Out of date: ${frame.stale}`), 0) : [];
    return [...stale, ...statusText(screen, frame, now, all)];
  };
  if (output === 'json') return onNews((frame) => printJson(frame, 0));
  if (process.stdout.isTTY && process.env.TERM !== 'dumb') return inPlace(textOf);
  return onNews((frame, now) =>
    process.stdout.write([`--- ${toTimestamp(now)}`, ...textOf(frame, now), ''].join('\n')),
  );
}

function onNews(print: Display['show']): Display {
  let last = '';
  return {
    show(frame, now) {
      const text = JSON.stringify(frame);
      if (text !== last) print(frame, now);
      last = text;
    },
    close: () => undefined,
  };
}

function inPlace(textOf: (frame: Frame, now: number) => string[]): Display {
  const { stdout } = process;
  let last = '';
  const close = (): void => {
    process.off('exit', close);
    stdout.write(LEAVE);
  };
  process.on('exit', close);
  stdout.write(ENTER);
  return {
    show(frame, now) {
      const lines = textOf(frame, now);
      const room = Math.max(1, (stdout.rows || Infinity) - 2);
      const hidden = lines.length > room ? `${lines.length - room} more lines do not fit. ` : '';
      const footer = line(screenOf(), styled('dim', `${hidden}Watching at ${toTimestamp(now)}; Ctrl-C ends it.`));
      const text = [...lines.slice(0, room), '', footer].map((one) => `${CSI}2K${one}`).join('\n');
      if (text !== last) stdout.write(`${CSI}H${text}${CSI}J`);
      last = text;
    },
    close,
  };
}
