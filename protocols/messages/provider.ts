import type { MessageType } from './message.js';
import { listOf, number, shape, text } from './shape.js';

export interface Warnings {
  /** The provider's name, and the generation that built the object. */
  readonly name: string;
  readonly generation: number;
  readonly texts: readonly string[];
}

/** From a handle, when the API server has warned about an object that the provider built. Not answered. */
export const Warned: MessageType<Warnings> = {
  name: 'provider.warned',
  version: 1,
  accepts: shape<Warnings>({ name: text, generation: number, texts: listOf(text) }),
};
