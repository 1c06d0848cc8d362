// Opens pages in the machine's chromium.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser, type Page } from 'playwright-core';

export const CHROMIUM = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium-headless-shell', 'chromium'].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

export const launch = (): Promise<Browser> => chromium.launch({ executablePath: CHROMIUM });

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
