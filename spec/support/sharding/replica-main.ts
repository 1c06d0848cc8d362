// One replica as a process of its own, which can be killed and stopped. It tells its parent what it owns.
import { connectNats } from '../../../protocols/bus/connect-nats.js';
import { natsOptionsFrom } from '../../../protocols/bus/nats-options.js';
import { systemClock } from '../../../protocols/runtime/clock.js';
import { silentLogger } from '../../../protocols/runtime/log.js';
import { noMetrics } from '../../../protocols/runtime/metrics.js';
import { systemRandom } from '../../../protocols/runtime/random.js';
import { Replica } from './replica.js';

const identity = process.argv[2]!;
const runtime = { clock: systemClock, random: systemRandom, log: silentLogger, metrics: noMetrics };
const bus = await connectNats({ ...natsOptionsFrom(process.env)!, installation: 'spec', member: identity }, runtime);
const replica = new Replica({ runtime, bus, identity }, () => []);
const report = async () => void (process.connected && process.send!(replica.owned.length));
const leave = () => replica.group.leave().then(() => bus.close());

replica.group.subscribe({ ownershipChanged: report });
process.on('SIGTERM', () => void leave().then(() => process.disconnect()));
process.on('disconnect', leave);
replica.group.join();
await report();
