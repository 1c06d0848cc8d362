// Answers an AdmissionReview with one of the user's validating or mutating handlers (R88). It knows no HTTP.
import { diff } from '../../protocols/json/diff.js';
import { equal, frozen, isObject, normalise, type Json, type JsonObject } from '../../protocols/json/value.js';
import { referenceTo, type Draft, type KubernetesObject } from '../../protocols/kubernetes/object.js';
import { messageOf } from '../../protocols/runtime/log.js';
import { loggable } from '../kernel/errors.js';
import type { Handler, OperatorContext } from './definition/context.js';
import { PermanentError } from './definition/outcome.js';
import { DIFF_BASE_SUFFIX, PROGRESS_SUFFIX } from './object/essence.js';
import { withField } from './object/fields.js';
import { expressionsOf, isSelected, type Selector } from './object/filters.js';
import { isSameKind, type KindOf } from './object/kinds.js';
import { faultsOf } from './object/schema.js';

export type Operation = 'CREATE' | 'UPDATE' | 'DELETE';

export interface AdmissionOptions {
  /** `CREATE` and `UPDATE` unless given. */
  readonly operations?: readonly Operation[];
  /** The API server sends only objects that have these labels, before or after the change. */
  readonly selector?: Selector;
  /** What the API server does when it gets no answer: `Fail` unless given. */
  readonly failurePolicy?: 'Fail' | 'Ignore';
  /** From 1 to 30; 10 unless given. */
  readonly timeoutSeconds?: number;
  /** Say so if the handler changes anything outside the object. It must then change nothing when `dryRun` is set. */
  readonly hasSideEffects?: boolean;
}

export interface AdmissionContext<T extends KubernetesObject> extends OperatorContext {
  readonly operation: Operation;
  /** Frozen. The object as it would be stored, or the one that would be deleted. */
  readonly body: Readonly<Draft<T>>;
  /** The stored object, unless this creates it. */
  readonly old: Readonly<T> | undefined;
  readonly user: { readonly username: string; readonly groups: readonly string[] };
  readonly dryRun: boolean;
  /** Shown to whoever sent the request, as kubectl does, whether or not it is allowed. */
  readonly warn: (message: string) => void;
}

export interface MutationContext<T extends KubernetesObject> extends AdmissionContext<T> {
  /** A copy of `body` to change in place. */
  readonly draft: Draft<T>;
}

/** What is wrong, if anything. */
export type Faults = string | readonly string[] | undefined | void;

export interface Webhook {
  readonly type: 'validate' | 'mutate';
  readonly id: string;
  readonly kind: KindOf<KubernetesObject>;
  readonly options: AdmissionOptions;
  readonly run: Handler<MutationContext<KubernetesObject>, unknown>;
}

export interface AdmissionResponse {
  readonly uid: string;
  readonly allowed: boolean;
  readonly status?: { readonly code: number; readonly message: string };
  readonly warnings?: readonly string[];
  readonly patchType?: 'JSONPatch';
  /** In base64. */
  readonly patch?: string;
}

export interface AdmissionRequest {
  readonly uid: string;
  readonly operation: Operation;
  readonly object?: KubernetesObject | null;
  readonly oldObject?: KubernetesObject | null;
  readonly userInfo?: { readonly username?: string; readonly groups?: readonly string[] };
  readonly dryRun?: boolean;
}

interface Scale extends KubernetesObject {
  spec?: { replicas?: number };
}

const SCALE = { apiVersion: 'autoscaling/v1', kind: 'Scale' };

export const pathOf = ({ type, id }: Webhook): string => `/${type}/${id}`;
export const operationsOf = ({ options }: Webhook): readonly Operation[] => options.operations ?? ['CREATE', 'UPDATE'];

/** `kubectl scale` and autoscalers change a spec through a subresource, which would otherwise evade the webhook. */
export const validatesScale = (webhook: Webhook): boolean =>
  webhook.type === 'validate' && webhook.kind.resource?.scale !== undefined && operationsOf(webhook).includes('UPDATE');

export function checkWebhook({ id, run, options }: Webhook, others: readonly Webhook[]): void {
  const { timeoutSeconds = 10, selector, operations } = options;
  if (typeof id !== 'string' || !/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(id))
    throw new RangeError(`${JSON.stringify(id)} cannot name a webhook: use lowercase letters, digits and "-"`);
  if (others.some((other) => other.id === id)) throw new RangeError(`There are two webhooks with the id '${id}'`);
  if (typeof run !== 'function') throw new TypeError(`Webhook '${id}' needs a function`);
  if (!Number.isInteger(timeoutSeconds) || timeoutSeconds < 1 || timeoutSeconds > 30)
    throw new RangeError(`Webhook '${id}': timeoutSeconds must be a whole number from 1 to 30, not ${timeoutSeconds}`);
  if (operations?.length === 0 || operations?.some((one) => !['CREATE', 'UPDATE', 'DELETE'].includes(one)))
    throw new RangeError(`Webhook '${id}': operations must be among CREATE, UPDATE and DELETE`);
  expressionsOf(selector);
}

/** Undefined if it is no AdmissionReview about an object. */
export function requestIn(review: unknown): AdmissionRequest | undefined {
  const request =
    isObject(review) && review.kind === 'AdmissionReview' && isObject(review.request) ? review.request : {};
  const object = request.object ?? request.oldObject;
  const isWhole = typeof request.uid === 'string' && isObject(object) && isObject(object.metadata);
  return isWhole ? (request as unknown as AdmissionRequest) : undefined;
}

/** It never rejects: a handler that throws refuses the request. */
export async function admit(
  webhook: Webhook,
  request: AdmissionRequest,
  shared: OperatorContext,
): Promise<AdmissionResponse> {
  const { uid, operation, object, oldObject, userInfo: { username = '', groups = [] } = {}, dryRun = false } = request;
  const [body, old] = [(object ?? oldObject)!, oldObject ?? undefined];
  const log = shared.log.child({ webhook: webhook.id, object: referenceTo(body) });
  const warnings: string[] = [];
  const refuse = (code: number, message: string): AdmissionResponse => ({
    uid,
    allowed: false,
    status: { code, message },
    warnings,
  });
  try {
    if (isSameKind(body, SCALE) && validatesScale(webhook)) {
      const { kind, options } = webhook;
      const stored = await shared.api.get({ ...referenceTo(body), ...kind }, { signal: shared.signal });
      if (!stored) return refuse(404, `the ${kind.kind} has gone`);
      if (!isSelected(stored, options.selector ?? {})) return { uid, allowed: true };
      const path = kind.resource!.scale!.specReplicasPath.split('.').slice(1);
      // A Scale leaves out a count of zero.
      const scaled = withField(stored, path, (body as Scale).spec?.replicas ?? 0);
      return await admit(webhook, { ...request, object: scaled, oldObject: stored }, shared);
    }
    if (!isSameKind(body, webhook.kind))
      return refuse(400, `this webhook is for ${webhook.kind.kind}, not ${body.kind}`);
    if (!operationsOf(webhook).includes(operation) || (object && old && isBookkeeping(old, object)))
      return { uid, allowed: true };
    const draft = normalise(body);
    const warn = (message: string): void => void warnings.push(message);
    const context = {
      ...shared,
      log,
      operation,
      body: frozen(body),
      old: frozen(old),
      draft,
      user: { username, groups },
      dryRun,
      warn,
    };
    if (webhook.type === 'validate') {
      const faults: unknown[] = object ? await faultsOf(webhook.kind.resource?.spec, object) : [];
      if (faults.length === 0) faults.push(...[(await webhook.run(context)) ?? []].flat().filter(Boolean));
      return faults.length > 0 ? refuse(422, faults.join(', ')) : { uid, allowed: true, warnings };
    }
    await webhook.run(context);
    const changes = object ? diff(body as unknown as Json, normalise(draft) as unknown as Json) : [];
    if (changes.length === 0) return { uid, allowed: true, warnings };
    return {
      uid,
      allowed: true,
      warnings,
      patchType: 'JSONPatch',
      patch: Buffer.from(JSON.stringify(changes)).toString('base64'),
    };
  } catch (error) {
    if (error instanceof PermanentError) return refuse(422, error.message);
    // The sender may be anyone who can write that kind, so the text stays in the log.
    log.error({ err: loggable(error) }, `Webhook '${webhook.id}' failed: ${messageOf(error)}`);
    return refuse(500, "the webhook failed, and the operator's log says why");
  }
}

/**
 * Whether an update changes only finalizers and the records of handlers. Refusing that would leave an object that is
 * older than a rule unable to record its progress, or to finish its deletion.
 */
function isBookkeeping(before: KubernetesObject, after: KubernetesObject): boolean {
  const rest = (body: KubernetesObject): unknown => {
    const {
      finalizers,
      managedFields,
      generation,
      annotations = {},
      ...metadata
    } = body.metadata as unknown as JsonObject;
    const isRecord = (key: string): boolean => key.endsWith(DIFF_BASE_SUFFIX) || key.endsWith(PROGRESS_SUFFIX);
    return [
      { ...body, metadata },
      Object.fromEntries(Object.entries(annotations ?? {}).filter(([key]) => !isRecord(key))),
    ];
  };
  return equal(rest(before), rest(after));
}
