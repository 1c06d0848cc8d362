import type { Pool, Provider } from '../../../protocols/api/resources.js';
import { closest } from '../spelling.js';

export interface Finding {
  /** An error makes something fail. A warning works, though probably not as meant. */
  readonly severity: 'error' | 'warning';
  /** CamelCase, fit for a condition. */
  readonly reason: string;
  /** JSON Pointer into the object. */
  readonly field: string;
  /** For a fault inside a template, its line within that string, from 1. */
  readonly lineInText?: number;
  readonly message: string;
}

/** What the checks know of the world beyond the object. */
export interface Environment {
  provider(name: string): Provider | undefined;
  readonly pools?: readonly Pool[];
  /** Undefined if nobody has said. */
  readonly etaEnabled?: boolean;
  readonly strictTenancy?: boolean;
  /** Only some providers are known, so one that is missing may exist all the same. */
  readonly isPartial?: boolean;
  /** Poolboy has been running these objects: point out what will now behave differently. */
  readonly isMove?: boolean;
  /** The providers that link to that one. */
  linkersOf?(provider: string): readonly Provider[];
  /** The names that other objects give a provider's templates. Without it, an unknown variable is only a warning. */
  suppliedTo?(provider: string): { vars: Iterable<string>; values: Iterable<string> };
}

export function error(reason: string, field: string, message: string): Finding {
  return { severity: 'error', reason, field, message };
}

export function warning(reason: string, field: string, message: string): Finding {
  return { severity: 'warning', reason, field, message };
}

export function didYouMean(word: string, candidates: Iterable<string>): string {
  const match = closest(word, candidates);
  return match === undefined ? '' : `; did you mean ${match}?`;
}
