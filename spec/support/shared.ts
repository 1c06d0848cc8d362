// Other projects' files, which lie beside the checkout in ../shared and are never committed.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

const SHARED = join(import.meta.dirname, '../../../shared');

/**
 * The path of a file in ../shared, or undefined after a warning that names what is skipped for want of it.
 * Under CI=true, a folder that lacks the file is an error, so that a renamed file cannot switch specs off.
 */
export function sharedFile(name: string, skipped: string, folder = SHARED): string | undefined {
  const path = join(folder, name);
  if (existsSync(path)) return path;
  if (process.env.CI === 'true' && existsSync(folder))
    throw new Error(`${folder} is there, but lacks ${name}, which is needed for ${skipped}`);
  // Not console.warn, which a reporter may hide for specs that pass.
  process.stderr.write(`SKIPPED: ${skipped}, because ${path} is missing\n`);
  return undefined;
}
