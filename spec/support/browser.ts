// Runs `poolkeeper console` as a user would, and opens its address in the machine's chromium.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser, type Page } from 'playwright-core';
import { eventually } from './control-plane/eventually.js';
import { MAIN } from './site.js';

export const CHROMIUM = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium-headless-shell', 'chromium'].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

export const launch = (): Promise<Browser> => chromium.launch({ executablePath: CHROMIUM });

export interface RunningConsole {
  /** With the token. */
  readonly address: string;
  readonly pid: number;
  stop(): Promise<unknown>;
}

/** Nothing inherited can point it at another cluster. */
export async function startConsole(env: Record<string, string>, ...flags: string[]): Promise<RunningConsole> {
  const child = spawn(process.execPath, [MAIN, 'console', '--port', '0', ...flags], { env });
  const closed = once(child, 'close');
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  let [output, hasEnded] = ['', false];
  void closed.then(() => (process.off('exit', kill), (hasEnded = true)));
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  await eventually(() => hasEnded || output.includes('Ctrl-C'));
  if (hasEnded) throw new Error(output);
  return { address: /http:\S+/.exec(output)![0], pid: child.pid!, stop: () => (child.kill('SIGINT'), closed) };
}

/** `faults` gains each uncaught error, each breach of the page's policy, and each request to another origin. */
export async function openPage(browser: Browser, address: string, faults: string[]): Promise<Page> {
  const page = await browser.newPage({
    viewport: { width: 1200, height: 760 },
    locale: 'en-GB',
    timezoneId: 'Europe/Berlin',
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => request.url().startsWith(new URL(address).origin) || faults.push(request.url()));
  await page.goto(address);
  return page;
}
