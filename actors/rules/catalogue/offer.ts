// What a provider publishes (P70, P71). Fields are copied by name, so one that is added to providers stays private.
import type { Offer, PublishedParameter } from '../../../protocols/api/catalogue.js';
import type { Parameter, Pool, Provider } from '../../../protocols/api/resources.js';
import { isObject, type Json, type JsonObject } from '../../../protocols/json/value.js';
import { isTerminating } from '../../../protocols/kubernetes/object.js';
import { looksSecret, SECRET_KEY } from '../explain/masking.js';
import { levelOf } from '../explain/pool-level.js';
import { cached, providersReached, type Context } from '../provider/context.js';
import { requiresApproval } from '../provider/guards.js';
import { staticDefaultOf } from '../provider/views.js';

/** All that is shown of a secret's schema. Any other keyword, such as `enum` or `pattern`, could give the value away. */
const SHAPE_KEYWORDS = ['type', 'title', 'description', 'minLength', 'maxLength', 'nullable'];
const VALUE_KEYWORDS = ['default', 'example'];

export const isPublished = (provider: Provider): boolean =>
  provider.spec.catalogue !== undefined && !provider.spec.linkOnly && !isTerminating(provider);

export function offerOf(context: Pick<Context, 'names' | 'provider'>, provider: Provider, pools: Pool[]): Offer {
  const { metadata, spec } = provider;
  const own = pools.filter((pool) => pool.spec.provider?.name === metadata.name && !isTerminating(pool));
  const levels = own.map((pool) => levelOf(context.names, pool, undefined));
  const sum = (counts: number[]): number => counts.reduce((a, b) => a + Math.max(0, b), 0);
  const reached = providersReached(context, provider);
  const plain = (source?: string): string | undefined => (source && !/[{<]/.test(source) ? source : undefined);
  return {
    title: spec.catalogue?.title || metadata.name,
    description: spec.catalogue?.description,
    parameters: parametersOf(provider),
    lifespan: {
      default: plain(spec.lifespan?.default),
      maximum: plain(spec.lifespan?.maximum),
      relativeMaximum: plain(spec.lifespan?.relativeMaximum),
    },
    availability: {
      warm: sum(levels.map(({ ready }) => ready)),
      building: sum(levels.map(({ building }) => building)),
      waiting: sum(own.map(({ status }) => status?.waitingClaims ?? 0)),
      paused: reached.some((one) => one.spec.paused) || undefined,
      needsApproval: requiresApproval(provider) || undefined,
      restricted: spec.access !== undefined || undefined,
    },
  };
}

export const parametersOf = cached(({ spec }: Provider): PublishedParameter[] =>
  (spec.parameters ?? []).flatMap((parameter) => (parameter.name ? published(parameter.name, parameter) : [])),
);

function published(name: string, parameter: Parameter): PublishedParameter {
  const { default: moved, ...schema } = parameter.validation?.openAPIV3Schema ?? {};
  const value = staticDefaultOf(parameter);
  const isTemplate = parameter.default?.template !== undefined;
  const isHidden = isTemplate || isSecret(name, schema) || holdsSecret(value);
  return {
    name,
    required: (parameter.required && !isTemplate && value === undefined) || undefined,
    allowUpdate: parameter.allowUpdate || undefined,
    default: isHidden ? undefined : value,
    schema: withoutSecrets(name, schema),
  };
}

/** A switch, such as `enableAuth`, has nothing to give away. */
const isSecret = (name: string, { type, format }: JsonObject): boolean =>
  format === 'password' || (type !== 'boolean' && SECRET_KEY.test(name));

function holdsSecret(value: Json | undefined): boolean {
  if (typeof value === 'string') return looksSecret(value) || SECRET_KEY.test(value);
  if (Array.isArray(value)) return value.some(holdsSecret);
  return isObject(value) && Object.entries(value).some(([key, item]) => SECRET_KEY.test(key) || holdsSecret(item));
}

function withoutSecrets(name: string, schema: JsonObject): JsonObject {
  if (isSecret(name, schema)) {
    const shape = Object.entries(schema).filter(([keyword]) => SHAPE_KEYWORDS.includes(keyword));
    return { ...Object.fromEntries(shape), ...(schema.type === 'string' && { format: 'password' }) };
  }
  const below = (key: string, value: Json): Json =>
    Array.isArray(value) ? value.map((item) => below(key, item)) : isObject(value) ? withoutSecrets(key, value) : value;
  const kept = Object.entries(schema).flatMap(([keyword, value]): [string, Json][] => {
    if (VALUE_KEYWORDS.includes(keyword)) return holdsSecret(value) ? [] : [[keyword, value]];
    if (keyword === 'enum') return JSON.stringify(value).split('"').some(looksSecret) ? [] : [[keyword, value]];
    if (keyword !== 'properties' || !isObject(value)) return [[keyword, below(name, value)]];
    return [[keyword, Object.fromEntries(Object.entries(value).map(([key, item]) => [key, below(key, item)]))]];
  });
  return Object.fromEntries(kept);
}
