// Reads manifests from files, folders and standard input, for the commands that work without a cluster.
import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { ReadResult } from './manifest.js';
import { parseManifests } from './parse.js';

export const MAX_FILE_BYTES = 16 * 1024 * 1024;
export const STANDARD_INPUT = '<stdin>';

/** A path that could not be read at all, as opposed to one whose content is wrong. */
export class UnreadableFile extends Error {
  override readonly name = 'UnreadableFile';
}

/** Skipped in a folder, though read if they are named. */
const NOT_MANIFESTS = /^(\..*|node_modules|package(-lock)?\.json|tsconfig(\..+)?\.json)$/;

const CAUSES: Record<string, string> = { ENOENT: 'no such file or folder', EACCES: 'permission denied' };

/** `-` is standard input. A folder stands for the .yaml, .yml and .json files under it, except those of other tools. */
export async function readManifests(
  paths: readonly string[],
  input: AsyncIterable<Uint8Array> | undefined = undefined,
): Promise<ReadResult> {
  const results: ReadResult[] = [];
  const files = new Set<string>();
  for (const path of paths) {
    for (const file of path === '-' ? [path] : await naming(path, filesUnder(path))) files.add(file);
  }
  for (const file of files) {
    const name = file === '-' ? STANDARD_INPUT : file;
    const bytes = await naming(name, bytesOf(file === '-' ? (input ?? process.stdin) : createReadStream(file)));
    results.push(parseManifests(name, bytes, !paths.includes(file)));
  }
  return {
    manifests: results.flatMap(({ manifests }) => manifests),
    problems: results.flatMap(({ problems }) => problems),
  };
}

async function naming<T>(path: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new UnreadableFile(`${path}: ${CAUSES[code ?? ''] ?? message}`, { cause: error });
  }
}

async function filesUnder(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const files: string[] = [];
  for (const entry of await readdir(path, { withFileTypes: true })) {
    if (NOT_MANIFESTS.test(entry.name)) continue;
    if (entry.isDirectory()) files.push(...(await filesUnder(join(path, entry.name))));
    else if (/\.(ya?ml|json)$/i.test(entry.name)) files.push(join(path, entry.name));
  }
  return files.sort();
}

async function bytesOf(stream: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_FILE_BYTES) throw new Error(`larger than ${MAX_FILE_BYTES / 1024 / 1024} MiB; split it`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
