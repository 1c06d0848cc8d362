// The output of `explain` gets pasted into tickets. A summary is where providers hand out logins, under any name, so
// its text is masked unless its key says that it is harmless. Other values are masked if they look like a secret.
import type { Claim } from '../../../protocols/api/resources.js';
import { isObject, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { show } from '../provider/python-notation.js';
import type { Explanation } from './explanation.js';
import type { Fit } from './matching.js';

export const MASK = '********';

export const SECRET_KEY =
  /passw|passphrase|pass$|pwd|secret|token|key$|keys$|credential|kubeconfig|auth$|cookie|^pin$|dsn/i;
const HARMLESS_KEY =
  /(name|namespace|user|owner|host|domain|address|endpoint|url|port|guid|state|status|phase|size|region|zone|version)s?$/i;
/** A login in a URL, a query or a connection string, or a private key. */
const SECRET_TEXT =
  /[^\s/:@]*:[^\s/@]+@|:\/\/[^\s/@]+@|[?#;&][\w.-]+=|(?:password|pwd|token|secret)\s*[=:]|PRIVATE KEY/i;
/** A difference at this path comes without the variable's name, so there is no telling whether it is harmless. */
const ENV_VALUE = /\/env\/\d+\/value$/;
/** Replacing a shorter text wherever it occurs would garble the messages. */
export const SHORTEST_QUOTED = 6;
const MOST_SEARCHED = 2000;

export const looksSecret = (text: string): boolean => text.length > MOST_SEARCHED || SECRET_TEXT.test(text);

/** The values that have been masked, so that a message that quotes one can be masked too. */
class Secrets {
  readonly #texts = new Set<string>();

  hide(value: Json, key: string, isSummary: boolean, isUnderSecret = false): Json {
    const isSecret = isUnderSecret || SECRET_KEY.test(key);
    if (Array.isArray(value)) return value.map((item) => this.hide(item, key, isSummary, isSecret));
    if (isObject(value)) {
      // In a pair such as a container's `env` has, the name says what the value is.
      const isSecretPair = [value.name, value.key].some((name) => typeof name === 'string' && SECRET_KEY.test(name));
      return Object.fromEntries(
        Object.entries(value).map(([name, item]) => [
          name,
          this.hide(item, name, isSummary, isSecret || (isSecretPair && name === 'value')),
        ]),
      );
    }
    if (value === null || typeof value === 'boolean') return value;
    const text = String(value);
    if (isSecret || looksSecret(text)) this.#texts.add(text);
    else if (!isSummary || typeof value === 'number' || HARMLESS_KEY.test(key)) return value;
    return MASK;
  }

  get isEmpty(): boolean {
    return this.#texts.size === 0;
  }

  /** A schema's refusal puts a value in quotes, and may escape or shorten it. In that form a short one is found too. */
  scrubber(): (message: string) => string {
    const secrets = [...this.#texts].filter(Boolean).sort((a, b) => b.length - a.length);
    return (message) =>
      secrets.reduce((text, secret) => {
        const unquoted = text.replaceAll(show(secret), `'${MASK}'`);
        return secret.length >= SHORTEST_QUOTED ? unquoted.replaceAll(secret, MASK) : unquoted;
      }, message);
  }
}

/** Whether any part of a value would be masked. */
export function holdsSecret(name: string, value: Json): boolean {
  const secrets = new Secrets();
  secrets.hide(value, name, false);
  return !secrets.isEmpty;
}

/** A message about an object, without the secrets of its spec. */
export function maskedMessage(message: string, spec: unknown): string {
  if (!message || !isObject(spec)) return message;
  const secrets = new Secrets();
  secrets.hide(spec, '', false);
  return secrets.scrubber()(message);
}

export function masked(explanation: Explanation, requested: Claim['spec']): Explanation {
  const secrets = new Secrets();
  const hide = secrets.hide.bind(secrets);
  const hideFit = <T extends Fit>(fit: T): T => ({
    ...fit,
    differences: fit.differences.map(({ has, wants, ...rest }) => {
      const side = (value: Json | undefined) =>
        value &&
        hide(
          value,
          '',
          false,
          ENV_VALUE.test(rest.path) || rest.path.split('/').some((key) => key === 'stringData' || SECRET_KEY.test(key)),
        );
      return rest.redacted ? rest : { ...rest, has: side(has), wants: side(wants) };
    }),
  });

  const { provider, summary, outputs, matching } = explanation;
  // A value that was refused is not shown, but the refusal may quote it.
  hide(requested as JsonObject, '', false);
  const values = {
    summary: summary && hide(summary, '', true),
    outputs: outputs && hide(outputs, '', false),
    provider: provider && {
      ...provider,
      parameterValues: provider.parameterValues && hide(provider.parameterValues, '', false),
    },
    matching:
      'pools' in matching
        ? {
            ...matching,
            pools: matching.pools.map((pool) => ({
              ...pool,
              handles: pool.handles.map(hideFit),
              next: pool.next && hideFit(pool.next),
            })),
          }
        : matching,
  };

  const scrubText = secrets.scrubber();
  const scrub = <T>(value: T, isProse: boolean): T => {
    if (typeof value === 'string') return (isProse ? scrubText(value) : value) as T;
    if (Array.isArray(value)) return value.map((item: unknown) => scrub(item, isProse)) as T;
    if (!isObject(value)) return value;
    const entries = Object.entries(value).map(([key, item]) => [key, scrub(item, isProse || PROSE.includes(key))]);
    return Object.fromEntries(entries) as T;
  };
  return scrub({ ...explanation, ...values } as Explanation, false);
}

/** The fields that may quote a value. */
const PROSE = ['message', 'unavailable', 'summary', 'outputs', 'parameterValues', 'has', 'wants'];
