// Reads settings from the environment. A variable that is empty counts as unset.

export type Env = Readonly<Record<string, string | undefined>>;

export function textFrom(env: Env, name: string, pattern: RegExp, expected: string): string | undefined {
  const value = env[name]?.trim();
  if (value && !pattern.test(value)) throw new Error(`${name} must be ${expected}, not ${JSON.stringify(value)}`);
  return value || undefined;
}

export function integerFrom(env: Env, name: string, min: number, max: number): number | undefined {
  const expected = `a whole number from ${min} to ${max}`;
  const text = textFrom(env, name, /^-?\d+$/, expected);
  if (text === undefined) return undefined;
  if (Number(text) < min || Number(text) > max) throw new Error(`${name} must be ${expected}, not ${text}`);
  return Number(text);
}

export function choiceFrom<Choice extends string>(
  env: Env,
  name: string,
  choices: readonly Choice[],
  fallback: Choice,
): Choice {
  const text = textFrom(env, name, new RegExp(`^(${choices.join('|')})$`, 'i'), `one of ${choices.join(', ')}`);
  return (text?.toLowerCase() as Choice | undefined) ?? fallback;
}

export function switchFrom(env: Env, name: string): boolean {
  return choiceFrom(env, name, ['true', 'false'], 'false') === 'true';
}
