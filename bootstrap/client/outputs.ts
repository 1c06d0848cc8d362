import type { Claim } from '../../protocols/api/resources.js';
import { SECRET, type Secret } from '../../protocols/api/secret.js';
import type { KubernetesApi } from '../../protocols/kubernetes/api.js';
import { isForbidden } from '../../protocols/kubernetes/errors.js';
import { messageOf } from '../../protocols/runtime/log.js';
import { ClaimError } from './errors.js';

/** Every value is text, as in the Secret. */
export type Outputs = Readonly<Record<string, string>>;

/** The claim's outputs, the secret ones included. Undefined while its Secret is missing or is not its own. */
export async function outputsOf(api: KubernetesApi, claim: Claim, signal?: AbortSignal): Promise<Outputs | undefined> {
  const { name: claimName, namespace, uid } = claim.metadata;
  const { outputs: shown = {}, outputSecretName: name, secretOutputNames } = claim.status ?? {};
  if (!name || !secretOutputNames?.length) return shown;

  const reference = { ...SECRET, name, namespace };
  const secret = await api.get<Secret>(reference, { signal }).catch((error: unknown) => {
    if (!isForbidden(error)) throw error;
    const remedy =
      "Secret outputs need get on Secrets, which the chart's tenant role leaves out. Ask for a Role that has it";
    throw new ClaimError(
      'Forbidden',
      `The outputs of claim ${claimName} cannot be read: ${messageOf(error)}. ${remedy}`,
    );
  });
  if (!secret?.metadata.ownerReferences?.some((owner) => owner.uid === uid)) return undefined;
  const stored = Object.entries(secret.data ?? {}).map(([key, value]): [string, string] => [
    key,
    Buffer.from(value, 'base64').toString(),
  ]);
  return { ...shown, ...Object.fromEntries(stored) };
}

/** The names of those that the claim's status does not show. */
export const secretsAmong = (outputs: Outputs, { status }: Claim): string[] =>
  Object.keys(outputs).filter((name) => !Object.hasOwn(status?.outputs ?? {}, name));
