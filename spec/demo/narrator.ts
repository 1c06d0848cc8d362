import { line, paragraph, screenOf, styled } from '../../bootstrap/commands/layout.js';

const TIME_WIDTH = 8;

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** Tells what happens, with the time that each step took in the margin. */
export class Narrator {
  readonly screen = screenOf();
  readonly #began = performance.now();
  #isSilent = false;

  get elapsed(): string {
    return duration(performance.now() - this.#began);
  }

  get isSilent(): boolean {
    return this.#isSilent;
  }

  act(title: string): void {
    this.print(['', line(this.screen, styled('bold', `== ${title}`))]);
  }

  say(text: string): void {
    this.print(paragraph(this.screen, text, TIME_WIDTH + 2));
  }

  warn(text: string): void {
    this.print(paragraph(this.screen, styled('yellow', text), TIME_WIDTH + 2));
  }

  async timed<T>(work: () => Promise<T>, describe: string | ((result: T) => string)): Promise<T> {
    const began = performance.now();
    const result = await work();
    const time = duration(performance.now() - began).padStart(TIME_WIDTH);
    const text = typeof describe === 'string' ? describe : describe(result);
    const [first = '', ...rest] = paragraph(this.screen, text, TIME_WIDTH + 2);
    this.print([line(this.screen, styled('green', time)) + first.slice(TIME_WIDTH), ...rest]);
    return result;
  }

  commands(...commands: string[]): void {
    this.print(['', ...commands.map((command) => line(this.screen, styled('cyan', command)))]);
  }

  print(lines: readonly string[]): void {
    if (!this.#isSilent) process.stdout.write(`${lines.join('\n')}\n`);
  }

  /** Steps that are under way when the demo is interrupted have no more to say. */
  fallSilent(): void {
    this.#isSilent = true;
  }
}
