// Passes the API server's warnings about an object on to those who can act on them (P57).
import type { Claim, Provider } from '../../protocols/api/resources.js';
import { keyOf, type ObjectReference } from '../../protocols/kubernetes/object.js';
import { Warned } from '../../protocols/messages/provider.js';
import { providerShardKey } from '../../protocols/messages/shard-keys.js';
import type { Replica } from '../replica/replica.js';
import { isObjectProvider } from '../rules/provider/objects.js';
import { namesOnlyAField } from '../rules/provider/warnings.js';
import type { HandleTurn } from './memory.js';

const MAX_EVENTS = 5;

export function passOnWarnings(
  replica: Replica,
  turn: HandleTurn,
  about: { readonly provider: Provider; readonly reference: ObjectReference; readonly claim?: Claim },
  warnings: ReadonlySet<string>,
): void {
  if (warnings.size === 0) return;
  const { provider, reference, claim } = about;
  const texts = [...warnings].slice(0, MAX_EVENTS);
  for (const text of texts) {
    const message = `${reference.kind} ${keyOf(reference)}: ${text}`;
    turn.warn('ApiWarning', message);
    if (claim && !replica.names.isIgnored(claim) && namesOnlyAField(text))
      turn.post({ type: 'Warning', reason: 'ApiWarning', message }, claim);
  }
  const { name, generation } = (isObjectProvider(provider) ? provider.owner : provider).metadata;
  if (generation === undefined) return;
  const body = { name, generation, texts: texts.map((text) => `${reference.kind}: ${text}`) };
  replica.kernel.group.tell(Warned, providerShardKey(name), body);
}
