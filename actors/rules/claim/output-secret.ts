// The Secret that holds a claim's outputs (C72, C73).
import type { Names } from '../../../protocols/api/names.js';
import type { Claim } from '../../../protocols/api/resources.js';
import { SECRET, type Secret } from '../../../protocols/api/secret.js';
import type { Draft } from '../../../protocols/kubernetes/object.js';
import type { Outputs } from '../provider/outputs.js';

export const outputSecretNameOf = ({ metadata, spec }: Claim): string =>
  spec.outputSecretName ?? `${metadata.name}-outputs`;

export function outputSecret(
  { keys }: Names,
  claim: Claim,
  { outputs, secretOutputs }: Outputs,
): Draft<Secret> & { metadata: { name: string } } {
  const { apiVersion, kind, metadata } = claim;
  const values = Object.entries({ ...outputs, ...secretOutputs });
  return {
    ...SECRET,
    metadata: {
      name: outputSecretNameOf(claim),
      namespace: metadata.namespace,
      labels: { [keys.outputsOf]: metadata.name },
      ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }],
    },
    data: Object.fromEntries(values.map(([name, value]) => [name, Buffer.from(value).toString('base64')])),
  };
}

/** A `leftover` was made for an earlier claim of this name, and awaits the garbage collector or came from a backup. */
export function whoseSecret({ keys }: Names, claim: Claim, { metadata }: Secret): 'own' | 'leftover' | 'foreign' {
  const { name, uid } = claim.metadata;
  const owners = metadata.ownerReferences ?? [];
  // A tenant may well give the claim a Secret of their own, so that it goes with it. Only ours has it as controller.
  if (owners.some((owner) => owner.uid === uid && owner.controller)) return 'own';
  const isForNamesake = owners.every((owner) => owner.kind === claim.kind && owner.name === name);
  return metadata.labels?.[keys.outputsOf] === name && isForNamesake ? 'leftover' : 'foreign';
}

/** Labels and annotations that others have added stay. */
export function updatedSecret(stored: Secret, { metadata, data }: Draft<Secret>): Secret {
  return {
    ...stored,
    metadata: { ...stored.metadata, labels: { ...stored.metadata.labels, ...metadata.labels } },
    data,
  };
}
