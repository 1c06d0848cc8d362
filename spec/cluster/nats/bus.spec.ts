import { afterAll, beforeAll } from 'vitest';
import { connectNats } from '../../../protocols/bus/connect-nats.js';
import { natsOptionsFrom } from '../../../protocols/bus/nats-options.js';
import { systemClock } from '../../../protocols/runtime/clock.js';
import { systemRandom } from '../../../protocols/runtime/random.js';
import { type Nats, startNats } from '../../support/nats.js';
import { describeBus } from '../../support/sharding/bus-contract.js';
import { recordingRuntime } from '../../support/sharding/recorder.js';

let nats: Nats;
beforeAll(async () => void (nats = await startNats()));
afterAll(() => nats?.stop());

describeBus('NATS', () => {
  const options = { ...natsOptionsFrom({ NATS_URL: nats.url })!, installation: `my.team/${systemRandom.hex(4)} >` };
  return {
    connect: (member) => connectNats({ ...options, member }, recordingRuntime(systemClock, systemRandom)),
    down: () => nats.kill(),
    up: () => nats.restart(),
  };
});
