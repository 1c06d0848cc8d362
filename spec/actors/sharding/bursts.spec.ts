import { describe, expect, it } from 'vitest';
import { STALLED_AFTER_MS } from '../../../protocols/runtime/limiter.js';
import { SECOND } from '../../support/world.js';
import { Group } from '../labeller/group.js';

/** One replica is given urgent work that lasts until it is released, and another as much housekeeping. */
async function bursting(urgent: number) {
  const group = await Group.open(2);
  const [busy, other] = group.replicas;
  const tickets = Array.from({ length: urgent }, () => busy.shared.reconciles.enter({ priority: 'urgent' }, () => {}));
  await group.advance(50);
  const { reconciles } = other.shared;
  for (let count = 0; count < 10; count++) reconciles.enter({ priority: 'normal' }, () => {});
  const release = (count: number) => {
    for (const ticket of tickets.splice(0, count)) ticket.release();
    return group.advance(50);
  };
  return { group, busy, other, reconciles, release };
}

describe('a burst of binds on one replica', () => {
  it('leaves the others one slot for housekeeping until it is nearly over, and every slot for binding', async () => {
    const { reconciles, release } = await bursting(16);
    expect([reconciles.running, reconciles.waiting]).toEqual([1, 9]);
    const binds = Array.from({ length: 40 }, () => reconciles.enter({ priority: 'urgent' }, () => {}));
    expect(reconciles.running).toBe(41);
    for (const ticket of binds) ticket.release();
    await release(12);
    expect(reconciles.running).toBe(1);
    await release(1);
    expect(reconciles.running).toBe(10);
  });

  it('is not made by a few claims', async () => {
    expect((await bursting(15)).reconciles.running).toBe(10);
  });

  it('ends when its work hangs', async () => {
    const { group, reconciles } = await bursting(64);
    await group.advance(STALLED_AFTER_MS + 50);
    expect(reconciles.running).toBe(10);
  });

  it('ends when that replica dies', async () => {
    const { group, busy, reconciles } = await bursting(64);
    group.kill(busy);
    await group.advance(4 * SECOND);
    expect(reconciles.running).toBe(10);
  });

  it('ends for a replica that can no longer hear of its end', async () => {
    const { group, other, reconciles } = await bursting(64);
    group.network!.disconnect(other.bus!.address);
    await group.advance(4 * SECOND);
    expect(reconciles.running).toBe(10);
  });
});
