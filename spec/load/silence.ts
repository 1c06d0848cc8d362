// A proxy in front of the API server forgets its connections without closing them, while claims are made and changed.
import { note, secondsBetween } from './rig/figures.js';
import { Stand } from './rig/stand.js';

const CLAIMS = 10;

export function run() {
  return Stand.use({ replicas: 1, proxied: true }, async (stand) => {
    const proxy = stand.proxy!;
    await stand.replicas.start();
    await stand.fill(2 * CLAIMS);
    const held = await stand.claims.createMany(CLAIMS);
    await stand.reach('readyAt', held);
    await stand.quiet(1000);

    note('waiting for the watches to be given up');
    const [cost, connections, silentAt] = [stand.meter(), proxy.connections, performance.now()];
    proxy.silence();
    proxy.resume();
    await Promise.all(held.map((ticket) => stand.claims.setUser(ticket, 'changed')));
    await stand.reach('readyAt', await stand.claims.createMany(CLAIMS));
    await stand.until('every change to reach its Machine', () => held.every(({ user }) => user === 'changed'));
    return {
      changes: 2 * CLAIMS,
      caughtUpSeconds: secondsBetween(silentAt),
      watchesOpened: cost().watchesOpened,
      connectionsOpened: proxy.connections - connections,
    };
  });
}
