// Turns the flags of `claim` into the client's options, and refuses those that do not go together.
import type { Json } from '../../../protocols/json/value.js';
import type { ClaimOptions, ParameterOptions, SetOptions } from '../../client/index.js';
import { millisecondsOf, timeOf } from '../../client/times.js';
import type { TenantFlags } from './tenant.js';

export type Format = 'text' | 'table' | 'env' | 'json' | 'csv';

export interface ClaimFlags extends TenantFlags {
  readonly parameter?: string[];
  readonly name?: string;
  readonly for?: string;
  readonly pool?: string[];
  readonly label?: string[];
  readonly update?: boolean;
  readonly lease?: string;
  readonly timeout?: string;
  readonly waitTimeout?: string;
  readonly wait?: boolean;
  readonly output?: Format;
  readonly showSecrets?: boolean;
  readonly quiet?: boolean;
  readonly count?: number;
  readonly start?: string;
  readonly end?: string;
  readonly leadTime?: string;
  readonly allOrNothing?: boolean;
}

const flagOf = (key: string): string => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export function checkFlags(flags: ClaimFlags, hasCommand: boolean): void {
  const refuse = (isRefused: boolean, keys: (keyof ClaimFlags)[], why: string): void => {
    const given = keys.find((key) => flags[key] !== undefined);
    if (isRefused && given) throw new Error(`${flagOf(given)} ${why}`);
  };
  const isSet = flags.count !== undefined;
  refuse(!isSet, ['start', 'end', 'leadTime', 'allOrNothing'], 'is for a set of seats. Add --count, even if it is 1');
  refuse(isSet, ['update'], 'is for a single claim, and not for --count');
  refuse(hasCommand, ['count', 'output'], 'does not go with a command, which gets one claim’s outputs as variables');
  refuse(!hasCommand, ['lease'], 'needs a command after --, since nothing would renew it. Use --for');
  refuse(flags.name === undefined, ['update'], 'needs the --name of the claim to update');
  if (flags.wait === false && (hasCommand || flags.output === 'env'))
    throw new Error('--no-wait leaves before there are outputs, so it goes with neither a command nor -o env');
  if (isSet && flags.output === 'env') throw new Error('-o env is for a single claim. Use -o table, json or csv');
  for (const key of ['for', 'lease', 'timeout', 'waitTimeout', 'leadTime'] as const)
    if (flags[key] !== undefined) millisecondsOf(flagOf(key), flags[key]);
  for (const key of ['start', 'end'] as const) if (flags[key] !== undefined) timeOf(flagOf(key), flags[key]);
}

export function optionsOf(flags: ClaimFlags): ClaimOptions & Omit<SetOptions, 'count'> {
  const { name, update, waitTimeout, start, end, leadTime, allOrNothing } = flags;
  return {
    ...{ name, update, waitTimeout, start, end, leadTime, allOrNothing },
    ...parametersOf(flags.parameter ?? []),
    lifespan: flags.for,
    pools: flags.pool?.flatMap((pools) => pools.split(',')),
    labels: flags.label && Object.fromEntries(flags.label.map((text) => pairOf('--label', text))),
  };
}

/** Of two values for one name, the later counts. */
function parametersOf(texts: readonly string[]): ParameterOptions {
  const [exact, typed] = [new Map<string, Json>(), new Map<string, string>()];
  for (const [key, value] of texts.map((text) => pairOf('-p', text))) {
    const name = key.replace(/:$/, '');
    exact.delete(name);
    if (name === key) typed.set(name, value);
    else exact.set(name, jsonOf(name, value));
  }
  return { parameters: Object.fromEntries(exact), textParameters: Object.fromEntries(typed) };
}

function pairOf(flag: string, text: string): [string, string] {
  const at = text.indexOf('=');
  const name = text.slice(0, Math.max(at, 0)).trim();
  if (name === '' || name === ':') throw new Error(`${flag} takes NAME=VALUE, not ${JSON.stringify(text)}`);
  return [name, text.slice(at + 1)];
}

function jsonOf(name: string, text: string): Json {
  try {
    return JSON.parse(text) as Json;
  } catch {
    throw new Error(`-p ${name}:= takes JSON, such as 3 or '"text"'. For plain text, write -p ${name}=`);
  }
}
