// A claim's outputs as environment variables. Names and values both come from the cluster, and neither is trusted.
import { ClaimError } from '../../client/errors.js';
import type { Environment } from '../../client/index.js';

/** Linux starts no program that is given a longer one. */
const MAX_VARIABLE_BYTES = 128 * 1024;

type Holder = Pick<Environment, 'name' | 'namespace' | 'uid' | 'outputs'>;

/** The claim's own identity has another prefix, so that no output can take its place. */
export function variablesOf({ name, namespace, uid, outputs }: Holder): Record<string, string> {
  const variables: Record<string, string> = {};
  for (const [output, value] of Object.entries(outputs)) {
    const variable = `CLAIM_${output.replace(/\W/g, '_').toUpperCase()}`;
    const refuse = (why: string): Error => new ClaimError('InvalidOutput', `The output ${output} ${why}. Use -o json`);
    if (variable in variables) throw refuse(`and another would both be ${variable}`);
    if (value.includes('\0')) throw refuse('holds a NUL character, which no variable can');
    if (Buffer.byteLength(`${variable}=${value}`) >= MAX_VARIABLE_BYTES)
      throw refuse('is over the 128 KiB that a variable holds');
    variables[variable] = value;
  }
  return { ...variables, POOLKEEPER_CLAIM: name, POOLKEEPER_CLAIM_NAMESPACE: namespace, POOLKEEPER_CLAIM_UID: uid };
}

/** For any POSIX shell. Within single quotes, only a single quote means anything. */
export function exportsOf(variables: Readonly<Record<string, string>>): string {
  return Object.entries(variables)
    .map(([name, value]) => `export ${name}='${value.replaceAll("'", `'\\''`)}'\n`)
    .join('');
}
