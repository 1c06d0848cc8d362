// The one wrapper around nact. It adds what nact lacks: types that check, a bound, a stop that waits for the
// running turn, and survival of a crash. Every actor is a leaf, because nact copies a receiver's children per message.
// nact takes a turn of the event loop for each delivery, so messages that wait together are delivered together.
import { dispatch, spawn, start, stop } from 'nact';
import type { Logger } from '../../protocols/runtime/log.js';

export interface Mailbox<Message> {
  /** Messages waiting or being handled. */
  readonly depth: number;
  /** False, and the message is dropped, if the mailbox is full or closed. */
  send(message: Message): boolean;
  /** Takes no more messages, and resolves once those already taken have been handled. */
  close(): Promise<void>;
}

/** Where the answer to a message goes. */
export interface ReplyTo<Reply> {
  readonly resolve: (reply: Reply) => void;
  readonly reject: (error: unknown) => void;
}

type Receive<Message> = (message: Message) => void | Promise<void>;
type NactSystem = ReturnType<typeof start>;

class NactMailbox<Message> implements Mailbox<Message> {
  depth = 0;
  readonly #actor: Parameters<typeof dispatch>[0];
  readonly #capacity: number;
  /** The delivery that has not begun yet, if there is one. */
  #next?: Message[];
  #closed?: Promise<void>;
  #drained?: () => void;

  constructor(system: NactSystem, name: string, capacity: number, receive: Receive<Message>, log: Logger) {
    this.#capacity = capacity;
    const turn = async (_state: unknown, messages: Message[]): Promise<void> => {
      this.#next = undefined;
      for (const message of messages) {
        try {
          await receive(message);
        } catch (error) {
          log.error({ err: error }, 'An actor crashed, and carries on with its next message');
        }
        if (--this.depth === 0) this.#drained?.();
      }
    };
    this.#actor = spawn(system, turn, name);
  }

  send(message: Message): boolean {
    if (this.#closed || this.depth >= this.#capacity) return false;
    this.depth++;
    if (this.#next) this.#next.push(message);
    else dispatch(this.#actor, (this.#next = [message]));
    return true;
  }

  close(): Promise<void> {
    return (this.#closed ??= new Promise<void>((resolve) => {
      this.#drained = resolve;
      if (this.depth === 0) resolve();
    }).then(() => stop(this.#actor)));
  }
}

export class ActorSystem {
  readonly #system = start();
  readonly #log: Logger;
  #spawned = 0;

  constructor(log: Logger) {
    this.#log = log;
  }

  spawn<Message>(capacity: number, receive: Receive<Message>): Mailbox<Message> {
    // nact would hand a namesake the messages of its predecessor, so no name is used twice.
    return new NactMailbox(this.#system, String(this.#spawned++), capacity, receive, this.#log);
  }

  /** Close the mailboxes first: this does not wait for them. */
  stop(): void {
    stop(this.#system);
  }
}
