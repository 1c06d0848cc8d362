// Patches source files as a worker loads them. It is preloaded before tsx, which therefore compiles the patched text.
import { register } from 'node:module';
import { isMainThread } from 'node:worker_threads';

const ROOT = new URL('../../../', import.meta.url);
let patches = [];

if (isMainThread) register(import.meta.url, { data: JSON.parse(process.argv[3]) });

export function initialize(data) {
  patches = data;
}

export async function load(url, context, next) {
  const loaded = await next(url, context);
  let source = loaded.source;
  for (const { file, find, replace } of patches.filter(({ file }) => new URL(file, ROOT).href === url)) {
    const parts = String(source).split(find);
    if (parts.length !== 2) throw new Error(`The sabotage no longer applies: ${file} must have "${find}" exactly once`);
    source = parts.join(replace);
  }
  return { ...loaded, source };
}
