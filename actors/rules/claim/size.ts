// The limit on a claim's size, and the little that is kept in memory of a claim that is past it.
import type { Names } from '../../../protocols/api/names.js';
import type { Claim, ClaimStatus } from '../../../protocols/api/resources.js';
import { excessOf, type Size } from '../../../protocols/json/size.js';
import { Problem } from '../problems.js';

/** For `metadata` and `spec` together. The status is the operator's own, and is fitted when it is written. */
export const CLAIM_LIMIT: Size = { values: 10_000, bytes: 256 * 1024 };
const KEPT_FIELD: Size = { values: 32, bytes: 1024 };

const EXCESSES = {
  values: `over ${CLAIM_LIMIT.values.toLocaleString('en')} values`,
  bytes: `over ${CLAIM_LIMIT.bytes / 1024} KiB of text`,
};

/**
 * An outline names the limit that its claim is past. The mark lasts through compression, and no tenant can set it,
 * since the API server drops unknown fields from `metadata`.
 */
type Marked = Claim['metadata'] & { readonly pastLimit?: keyof Size };

const markOf = (claim: Claim): keyof Size | undefined => (claim.metadata as Marked).pastLimit;

const excessOfClaim = (claim: Claim): keyof Size | undefined =>
  markOf(claim) ?? excessOf([claim.metadata, claim.spec], CLAIM_LIMIT);

/** No template may see an outline, and nothing but its conditions may be written from it. */
export const isOutline = (claim: Claim): boolean => markOf(claim) !== undefined;

/** Why a claim, or the claim of an outline, is too large. */
export function sizeProblem(claim: Claim): Problem | undefined {
  const excess = excessOfClaim(claim);
  if (!excess) return undefined;
  const outcome = claim.status?.resourceHandle
    ? 'It keeps its resources and can be extended, but other changes wait until it is smaller'
    : 'It gets no resources until it is smaller';
  return new Problem(
    'TooLarge',
    `The claim's spec and metadata hold ${EXCESSES[excess]}, which is the limit. ${outcome}`,
  );
}

/** The claim itself if it is within the limit. Otherwise an outline: what routing, pairing and counting read. */
export function withinLimit(names: Names, claim: Claim): Claim {
  const excess = !isOutline(claim) && excessOfClaim(claim);
  return excess ? outlineOf(names, claim, excess) : claim;
}

export function outlineOf(names: Names, claim: Claim, excess: keyof Size): Claim {
  const { apiVersion, kind, metadata, spec, status } = claim;
  const { name, namespace, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp } = metadata;
  const ours = (map: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(
      Object.values(names.keys).flatMap((key) => (ifSmall(map[key]) === undefined ? [] : [[key, map[key]!]])),
    );
  return {
    apiVersion,
    kind,
    metadata: {
      ...{ name, namespace, uid, resourceVersion, generation, creationTimestamp, deletionTimestamp },
      finalizers: ifSmall(metadata.finalizers),
      labels: ours(metadata.labels),
      annotations: ours(metadata.annotations),
      pastLimit: excess,
    } as Marked,
    spec: {
      lease: ifSmall(spec?.lease),
      lifespan: ifSmall(spec?.lifespan),
      provider: spec?.provider && ifSmall({ name: spec.provider.name }),
    },
    status: status && withoutCopies(status),
  };
}

const ifSmall = <T>(value: T): T | undefined => (excessOf([value], KEPT_FIELD) ? undefined : value);

/** Without the parts that repeat or quote what the tenant wrote. */
function withoutCopies({ summary, outputs, provider, resources, ...rest }: ClaimStatus): ClaimStatus {
  return {
    ...rest,
    provider: provider && ifSmall({ name: provider.name }),
    resources: resources?.map(({ state, validationError, name, ...entry }) => entry),
  };
}
