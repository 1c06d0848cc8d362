// Each of these is something that nact does not do by itself.
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { ActorSystem } from '../../../actors/kernel/mailbox.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { ManualClock } from '../../../protocols/testing/manual-clock.js';
import { gate } from '../../support/widgets.js';

const settle = () => new ManualClock().settle();

function start(log = silentLogger) {
  const system = new ActorSystem(log);
  onTestFinished(() => system.stop());
  return system;
}

describe('mailboxes', () => {
  it('R26 carries on after a crash, and says so', async () => {
    const [error, seen] = [vi.fn(), [] as number[]];
    const mailbox = start({ ...silentLogger, error }).spawn<number>(10, (message) => {
      if (message === 1) throw new Error('crash');
      seen.push(message);
    });
    for (const message of [1, 2, 3]) mailbox.send(message);
    await settle();
    expect(seen).toEqual([2, 3]);
    expect(error).toHaveBeenCalledTimes(1);
  });

  it('R4 refuses messages past its bound, and takes them again when there is room', async () => {
    const mailbox = start().spawn<number>(2, () => undefined);
    expect([1, 2, 3].map((message) => mailbox.send(message))).toEqual([true, true, false]);
    await settle();
    expect(mailbox.send(4)).toBe(true);
  });

  it('R61 closes only when the running turn and those taken before are over', async () => {
    const [held, seen, closed] = [gate(), [] as number[], vi.fn()];
    const mailbox = start().spawn<number>(10, (message) => held.opened.then(() => void seen.push(message)));
    for (const message of [1, 2]) mailbox.send(message);
    void mailbox.close().then(closed);
    await settle();
    expect(closed).not.toHaveBeenCalled();
    held.open();
    await settle();
    expect([seen, closed.mock.calls.length]).toEqual([[1, 2], 1]);
  });

  it("R3 never hands a successor its predecessor's messages", async () => {
    const [system, receive] = [start(), vi.fn()];
    const old = system.spawn<string>(10, () => undefined);
    await old.close();
    system.spawn<string>(10, receive);
    expect(old.send('late')).toBe(false);
    await settle();
    expect(receive).not.toHaveBeenCalled();
  });
});
