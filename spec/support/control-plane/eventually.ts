import { setTimeout as sleep } from 'node:timers/promises';

/** Tries until `check` neither throws nor gives `false` or `null`. It may assert, and return nothing. */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { timeoutMs = 60_000, intervalMs = 50 } = {},
): Promise<Exclude<T, false | null>> {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    try {
      const result = await check();
      if (result !== false && result !== null) return result as Exclude<T, false | null>;
      throw new Error(`Still not so after ${timeoutMs / 1000} s: ${check.toString()}`);
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await sleep(intervalMs);
  }
}

/** Tries until `find` gives something truthy, and returns that. */
export function until<T>(
  find: () => T | Promise<T>,
  options?: Parameters<typeof eventually>[1],
): Promise<Exclude<NonNullable<T>, false>> {
  return eventually(async () => {
    const found = await find();
    if (!found) throw new Error(`Waited in vain for ${find.toString()}`);
    return found;
  }, options) as Promise<Exclude<NonNullable<T>, false>>;
}

/** Not with `expect(...).rejects`: Vitest charges each failed attempt of that to some concurrent spec. */
export async function untilRefused(request: () => Promise<unknown>, text: string): Promise<void> {
  await eventually(async () => {
    const outcome = await request().then(() => 'It was accepted', String);
    if (!outcome.includes(text)) throw new Error(`Expected a refusal with "${text}". ${outcome}`);
  });
}
