import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Limiter, PRIORITIES, type Lane, type Ticket } from '../../../protocols/runtime/limiter.js';

function queue(limiter: Limiter) {
  const started: string[] = [];
  const tickets = new Map<string, Ticket>();
  const enter = (name: string, lane: Lane = {}) =>
    tickets.set(
      name,
      limiter.enter(lane, () => started.push(name)),
    );
  const drain = () => {
    for (const name of started) tickets.get(name)!.release();
    return started;
  };
  return { started, enter, drain };
}

describe('Limiter', () => {
  it('R2 keeps its bounds and counts, never idles while work waits, and starts everything once that is not withdrawn', () => {
    const action = fc.oneof(
      fc.record({ priority: fc.constantFrom(...PRIORITIES), flow: fc.constantFrom('a', 'b', 'c') }),
      fc.nat(),
    );
    const property = fc.property(
      fc.integer({ min: 1, max: 6 }),
      fc.integer({ min: 1, max: 2 }),
      fc.nat(5),
      fc.array(action, { minLength: 20, maxLength: 80 }),
      (slots, yielding, reserve, actions) => {
        const reserved = Math.min(reserve, slots - 1);
        const limiter = new Limiter(slots, yielding, reserved);
        const jobs: { lane: Lane; state: string; ticket?: Ticket }[] = [];
        const those = (state: string) => jobs.filter((job) => job.state === state);
        const release = (job: (typeof jobs)[number]) => ((job.state = 'done'), job.ticket!.release());
        const check = () => {
          const running = those('running');
          expect([limiter.running, limiter.waiting]).toEqual([running.length, those('waiting').length]);
          expect(running.length).toBeLessThanOrEqual(slots);
          expect(running.filter(({ lane }) => lane.priority !== 'urgent').length).toBeLessThanOrEqual(slots - reserved);
          if (those('waiting').some(({ lane }) => lane.priority === 'urgent')) expect(running.length).toBe(slots);
          if (limiter.waiting > 0) expect(running.length).toBeGreaterThan(0);
        };
        for (const next of actions) {
          if (typeof next !== 'number') {
            const job: (typeof jobs)[number] = { lane: next, state: 'waiting' };
            jobs.push(job);
            job.ticket = limiter.enter(next, () => {
              const first = those('waiting').find(
                ({ lane }) => lane.priority === next.priority && lane.flow === next.flow,
              );
              expect(first).toBe(job);
              job.state = 'running';
            });
          } else if (jobs.length > 0) release(jobs[next % jobs.length]);
          check();
        }
        while (those('running').length > 0) release(those('running')[0]);
        expect(those('waiting')).toEqual([]);
      },
    );
    fc.assert(property, { seed: 2, numRuns: 200 });
  });

  it('lets flows take turns, and higher priorities go first', () => {
    const { enter, drain } = queue(new Limiter(1));
    enter('first');
    enter('chore', { priority: 'background' });
    for (const name of ['a1', 'a2', 'a3', 'b1', 'b2']) enter(name, { flow: name[0] });
    enter('bind', { priority: 'urgent' });
    expect(drain()).toEqual(['first', 'bind', 'a1', 'b1', 'a2', 'b2', 'a3', 'chore']);
  });

  it('does not starve a lower priority of its yielding slots', () => {
    const { enter, drain } = queue(new Limiter(3, 1));
    for (let count = 0; count < 20; count++) enter(`urgent ${count}`, { priority: 'urgent' });
    enter('chore', { priority: 'background' });
    expect(drain().indexOf('chore')).toBe(3);
  });

  it.each([
    [0, 24],
    [1, 21],
    [4, 12],
    [8, 2],
  ])('leaves housekeeping less room the more urgent work runs: %i leaves %i', (urgent, room) => {
    const { enter, started } = queue(new Limiter(32, 2, 8));
    for (let count = 0; count < urgent; count++) enter(`urgent ${count}`, { priority: 'urgent' });
    for (let count = 0; count < 40; count++) enter(`chore ${count}`, { priority: 'background' });
    expect(started.length - urgent).toBe(room);
  });

  it('frees the slot of work that fails', async () => {
    const limiter = new Limiter(1);
    await expect(limiter.run({}, () => Promise.reject(new Error('no')))).rejects.toThrow('no');
    expect(await limiter.run({}, async () => 'next')).toBe('next');
  });
});
