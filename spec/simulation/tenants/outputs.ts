// What a claimant is promised, judged from the stored objects alone: outputs (C71 to C73), passwords and leases (C76).
import type { Change } from '../../../protocols/testing/api/server.js';
import { annotationOf, isLive, KEYS, KINDS, NAMES } from '../claims/catalogue.js';
import { endsIt } from '../claims/checker.js';
import type { Stage } from '../scenario.js';
import { DESK, DESKS, FOREIGN, GUESTS, guestsOf, isOfDesks, LEASE_MS, outputsReference, SECRET } from './desks.js';

const decoded = (secret: any, key: string): string => Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();
const controllerOf = (secret: any): string | undefined =>
  secret?.metadata.ownerReferences?.find(({ controller }: any) => controller)?.uid;
const readyOf = (claim: any): any => claim?.status?.conditions?.find(({ type }: any) => type === 'Ready');

export class OutputChecker {
  readonly #stage: Stage;
  /** By the uid of a handle, or of a claim. */
  readonly #passwords = new Map<string, string>();
  /** As `UID NAME`: a claim's Secret that a guest has deleted, and that has not been made again. */
  readonly #removed = new Set<string>();
  /** By the claim's uid. */
  readonly #renewedAt = new Map<string, number>();

  constructor(stage: Stage) {
    this.#stage = stage;
  }

  check(change: Change): string[] {
    const { kind, metadata } = change.object;
    const breaches =
      kind === SECRET.kind
        ? this.#secret(change, change.object, change.previous)
        : kind === KINDS.claim.kind
          ? this.#claim(change, change.object, change.previous)
          : kind === KINDS.handle.kind
            ? this.#handle(change, change.object)
            : [];
    if (kind !== SECRET.kind && metadata.namespace === GUESTS && this.#showsPassword(change.object))
      breaches.push(`C71: ${kind} ${metadata.name} shows a password`);
    return breaches.filter((breach) => breach !== false);
  }

  unsettled(): string[] {
    const { server } = this.#stage;
    const claims = guestsOf(server);
    const used = claims.map(({ status }) => status?.resourceHandle?.name);
    const handles: any[] = server.list(KINDS.handle).filter(isOfDesks);
    const secrets = server
      .list(SECRET)
      .filter((secret) => secret.metadata.namespace === GUESTS && controllerOf(secret));
    return [
      ...claims.flatMap((claim) => {
        const finding = this.#findingOn(claim);
        return finding ? `I5: guest ${claim.metadata.name} ${finding}` : [];
      }),
      ...handles
        .filter(({ metadata, spec }) => spec.resourceClaim && !used.includes(metadata.name))
        .map(({ metadata }) => `I5: desk handle ${metadata.name} is bound, and no claim uses it`),
      ...secrets
        .filter(({ metadata }) => !claims.some((claim) => outputsReference(claim).name === metadata.name))
        .map(({ metadata }) => `C73: Secret ${metadata.name} is left over`),
    ];
  }

  #findingOn(claim: any): string | undefined {
    const { server } = this.#stage;
    if (!isLive(claim)) return 'is still terminating';
    if (claim.spec.lease) return 'has outlived its lease';
    if (readyOf(claim)?.status !== 'True') return `is not ready, but ${readyOf(claim)?.reason}`;
    const secret = server.get(outputsReference(claim));
    if (controllerOf(secret) !== claim.metadata.uid) return 'lacks its Secret';
    const [login, desk]: any[] = [SECRET, DESK].map((kind) =>
      server
        .list(kind)
        .find(
          (one) =>
            one.metadata.namespace === DESKS && annotationOf(one, KEYS.handleName) === claim.status.resourceHandle.name,
        ),
    );
    if (!login || decoded(secret, 'password') !== decoded(login, 'password')) return "lacks its login's password";
    const owners = [claim.status.outputs?.owner, decoded(secret, 'owner'), decoded(login, 'user'), desk?.spec.owner];
    return owners.every((one) => one === claim.spec.provider.parameterValues.owner)
      ? undefined
      : `has the owners ${owners}`;
  }

  #secret({ type, client }: Change, secret: any, before: any): (string | false)[] {
    const { name, namespace } = secret.metadata;
    const holder = namespace === GUESTS ? controllerOf(secret) : annotationOf(secret, KEYS.handleUid);
    if (type === 'ADDED') this.#removed.delete(`${holder} ${name}`);
    if (type === 'DELETED' && !client) this.#removed.add(`${holder} ${name}`);
    if (!client) return [];
    if (annotationOf(before, FOREIGN)) return [`C72: ${client} changed the Secret ${name}, which is a guest's`];
    if (!holder) return [`C72: ${client} wrote the Secret ${name} for nobody`];
    const password = decoded(secret, 'password');
    if (!this.#passwords.has(holder)) this.#passwords.set(holder, password);
    return [
      password.length !== 24 && `C72: Secret ${name} has no password`,
      password !== this.#passwords.get(holder) && `Password: that of Secret ${name} has changed`,
    ];
  }

  #claim(change: Change, claim: any, before: any): (string | false)[] {
    const { server, clock } = this.#stage;
    const { name, uid } = claim.metadata;
    if (!before || annotationOf(claim, KEYS.leaseRenewed) !== annotationOf(before, KEYS.leaseRenewed))
      this.#renewedAt.set(uid, clock.monotonic());
    if (!change.client) return [];
    const silentMs = clock.monotonic() - this.#renewedAt.get(uid)!;
    if (endsIt(change))
      return [
        !(claim.spec.lease && silentMs >= LEASE_MS) && `C76: guest ${name} was deleted ${silentMs} ms after a renewal`,
      ];
    if (readyOf(claim)?.status !== 'True' || readyOf(before)?.status === 'True') return [];
    const secret = outputsReference(claim);
    const hasIt = controllerOf(server.get(secret)) === uid || this.#removed.has(`${uid} ${secret.name}`);
    const isNamed = claim.status.outputSecretName === secret.name;
    return [!(hasIt && isNamed) && `C72: guest ${name} turned ready without its Secret`];
  }

  #handle(change: Change, { metadata, spec }: any): (string | false)[] {
    if (!change.client || !endsIt(change) || !spec.resourceClaim) return [];
    const claim: any = this.#stage.server.get(NAMES.reference('claim', spec.resourceClaim.name, GUESTS));
    const isHeld = isLive(claim) && claim.status?.resourceHandle?.name === metadata.name;
    return [isHeld && `I4: handle ${metadata.name} was deleted while guest ${claim.metadata.name} still held it`];
  }

  #showsPassword(object: object): boolean {
    const text = JSON.stringify(object);
    return [...this.#passwords.values()].some((one) => text.includes(one) || text.includes(btoa(one)));
  }
}
