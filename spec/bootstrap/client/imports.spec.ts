import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { CHECKOUT } from '../../support/installed.js';

it('loads nothing of the operator with poolkeeper/client', async () => {
  const hook = `import { writeSync } from "node:fs"; export const load = (url, context, next) => (writeSync(1, url + '\\n'), next(url, context));`;
  const source = `
    (await import('node:module')).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)});
    await import('poolkeeper/client');`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', source], {
    cwd: CHECKOUT,
  });
  const found = (pattern: RegExp) => [...new Set([...stdout.matchAll(pattern)].map(([, name]) => name))].sort();
  expect(found(/\/dist\/((?:actors|bootstrap|protocols)\/(?:templates\/)?[^/\n]+)/g)).toEqual([
    'bootstrap/client',
    'protocols/api',
    'protocols/json',
    'protocols/kubernetes',
    'protocols/runtime',
    'protocols/templates/durations.js',
  ]);
  expect(found(/\/node_modules\/([^/\n]+)/g)).toEqual(['luxon', 'undici']);
});
