import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { windowOf } from '../../../actors/rules/pool/schedules.js';
import { DAY, HOUR, MINUTE, SECOND } from '../../support/world.js';
import { Stock } from './stock.js';

/** The openings and closings within two days, in UTC, as a pool that follows `changesAt` sees them. */
function edges(cron: string, duration: string, timeZone: string, from: string): string[] {
  const found: string[] = [];
  const schedule = { cron, duration, timeZone, minAvailable: 1 };
  for (let at = Date.parse(from), wasOpen = false; at < Date.parse(from) + 2 * DAY;) {
    const { closesAt, changesAt } = windowOf(schedule, at);
    const isOpen = closesAt !== undefined;
    if (isOpen !== wasOpen) found.push(`${isOpen ? '+' : '-'}${new Date(at).toISOString().slice(8, 16)}`);
    [at, wasOpen] = [changesAt, isOpen];
  }
  return found;
}

describe('a window', () => {
  it.each([
    [
      'follows the clocks forward',
      '0 9 * * *',
      '8h',
      'Europe/Berlin',
      '2031-03-29',
      '+29T08:00 -29T16:00 +30T07:00 -30T15:00',
    ],
    [
      'follows the clocks back',
      '0 9 * * *',
      '8h',
      'America/New_York',
      '2031-11-01',
      '+01T13:00 -01T21:00 +02T14:00 -02T22:00',
    ],
    [
      'opens an hour on if its time is skipped',
      '30 2 * * SUN',
      '1h',
      'Europe/Berlin',
      '2031-03-29',
      '+30T01:30 -30T02:30',
    ],
    ['opens once if its time comes twice', '30 2 * * SUN', '20m', 'Europe/Berlin', '2031-10-25', '+26T00:30 -26T00:50'],
    ['lasts its duration across a change', '0 22 * * SAT', '8h', 'Europe/Berlin', '2031-03-29', '+29T21:00 -30T05:00'],
    ['copes with a change at midnight', '0 0 * * SUN', '1h', 'America/Havana', '2031-03-08', '+09T05:00 -09T06:00'],
    [
      'copes with a change of half an hour',
      '0 9 * * *',
      '1h',
      'Australia/Lord_Howe',
      '2031-10-03',
      '+03T22:30 -03T23:30 +04T22:00 -04T23:00',
    ],
    ['leaves no gap in an hourly chain', '0 * * * *', '1h', 'Europe/Berlin', '2031-10-25', '+25T00:00'],
    ['may be years away', '0 0 29 2 *', '1d', 'UTC', '2031-03-01', ''],
    ['takes a name', '@daily', '1h30m', 'UTC', '2031-03-01', '+01T00:00 -01T01:30 +02T00:00 -02T01:30'],
    ['takes a weekday with an H in it', '0 9 * * THU', '1h', 'UTC', '2031-04-09', '+10T09:00 -10T10:00'],
  ])('%s', (_, cron, duration, zone, from, expected) => {
    expect(edges(cron, duration, zone, from).join(' ')).toBe(expected);
  });

  it('is judged the same by an operator that starts at any moment before its next change', () => {
    const around = fc.constantFrom('2031-03-30T01:00Z', '2031-10-26T01:00Z').map(Date.parse);
    const crons = fc.constantFrom('30 2 * * *', '0,45 1-3 * * *', '15 * * * *', '0 3 * * 0');
    const same = fc.property(
      around,
      crons,
      fc.integer({ min: -240, max: 240 }),
      fc.nat(999),
      (day, cron, minutes, share) => {
        const schedule = { cron, duration: '40m', timeZone: 'Europe/Berlin', minAvailable: 1 };
        const at = day + minutes * MINUTE;
        const window = windowOf(schedule, at);
        expect(windowOf(schedule, at + Math.floor(((window.changesAt - at) * share) / 1000))).toEqual(window);
      },
    );
    fc.assert(same, { seed: 3, numRuns: 200 });
  });

  it.each([
    [{ cron: '61 * * * *' }, /cron "61 \* \* \* \*" is not valid: .*61/],
    [{ cron: '0 0 30 2 *' }, /is not valid/],
    [{ cron: '0 0 9 * * *' }, /five fields/],
    [{ cron: 'H 9 * * *' }, /five fields/],
    [{ timeZone: 'Europe/Atlantis' }, /timeZone "Europe\/Atlantis"/],
    [{ duration: '0h' }, /duration "0h"/],
  ])('is refused with %o', (change, message) => {
    expect(() => windowOf({ cron: '0 9 * * *', duration: '1h', minAvailable: 1, ...change }, 0)).toThrow(message);
  });
});

describe('a pool with schedules, which starts on a Wednesday at 09:00 UTC', () => {
  const office = { cron: '0 12 * * 1-5', duration: '4h', timeZone: 'Europe/Berlin', minAvailable: 3 };

  it('holds the highest open minimum from the second that a window opens, and keeps the handles afterwards', async () => {
    const workshop = { cron: '0 11 9 4 *', duration: '1h', minAvailable: 5 };
    const world = await Stock.open({ minAvailable: 1, schedules: [office, workshop] });
    await world.advance(HOUR - SECOND);
    expect(world.warm()).toHaveLength(1);
    await world.advance(SECOND);
    expect(world.warm()).toHaveLength(3);
    await world.advance(HOUR);
    const message = 'The window "0 11 9 4 *" is open until 2031-04-09T12:00:00Z';
    expect((await world.status()).target).toEqual({ size: 5, reason: 'Schedule', message });
    await world.advance(4 * HOUR);
    await world.claim('a');
    expect([world.warm().length, (await world.status()).target.reason]).toEqual([4, 'MinAvailable']);
  });

  it('finds a window that opened while it was down, and with deleteSurplus shrinks when that closes', async () => {
    const world = await Stock.open({ schedules: [office], deleteSurplus: true });
    await world.stop();
    await world.advance(4 * HOUR);
    await world.start();
    expect(world.warm()).toHaveLength(3);
    await world.advance(HOUR);
    expect(world.warm()).toEqual([]);
  });

  it('reports a schedule that is not valid, and keeps to the others', async () => {
    const world = await Stock.open({ schedules: [{ ...office, cron: '0 25 * * *' }, office] });
    await world.advance(HOUR);
    expect(world.warm()).toHaveLength(3);
    expect(world.eventsOf(world.pool)).toEqual([
      expect.stringMatching(/^Warning InvalidSchedule: spec.schedules\[0\]/),
    ]);
  });
});
