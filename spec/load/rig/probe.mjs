// Loaded into each replica ahead of the operator, to say what the process holds. It ends with the benchmark.
import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** On Linux, `maxRSS` starts at that of the process which forked this one. */
const peakKiB = () =>
  existsSync('/proc/self/status')
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1])
    : process.resourceUsage().maxRSS;

process.on('message', async ({ collect }) => {
  const cpu = process.cpuUsage();
  const { rss } = process.memoryUsage();
  // Twice, because the memory behind buffers is released a collection later. The pause lets a heartbeat out.
  for (let round = 0; collect && round < 2; round++) await sleep(100).then(() => globalThis.gc());
  const { heapUsed, external } = process.memoryUsage();
  const count = (type) => process.getActiveResourcesInfo().filter((each) => each === type).length;
  process.send({
    rss,
    peakRss: 1024 * peakKiB(),
    heap: heapUsed + external,
    cpuSeconds: (cpu.user + cpu.system) / 1e6,
    timers: count('Timeout'),
    sockets: count('TCPSocketWrap'),
  });
});
process.on('disconnect', () => process.exit(1));
