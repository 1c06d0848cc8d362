// The benchmarks, each in the file of its name, and the goals that their figures are held against.

/** The end of a figure's path, and its bound. */
export type Goal = readonly [path: string, relation: 'at most' | 'at least', bound: number];

export interface Benchmark {
  readonly about: string;
  /** Left out unless it is named, or with `--all`. */
  readonly isSlow?: boolean;
  readonly goals?: readonly Goal[];
}

export const BENCHMARKS: Readonly<Record<string, Benchmark>> = {
  latency: {
    about: 'one claim at a time against the floor; requests for a bind and for a whole life',
    goals: [
      ['on1.readyToFloor', 'at most', 1.25],
      ['on3.readyToFloor', 'at most', 1.5],
      ['warmBind.writes', 'at most', 5],
      ['warmBind.reads', 'at most', 2],
      ['wholeLife.writes', 'at most', 13],
      ['wholeLife.reads', 'at most', 4],
    ],
  },
  outputs: {
    about: 'from client.claim to outputs in hand, warm, against the floor',
    goals: [
      ['plain.outputsToFloor', 'at most', 2],
      ['secret.outputsToFloor', 'at most', 2],
    ],
  },
  console: {
    about: "the console's page with 5,000 claims against the same with 50; needs chromium",
    isSlow: true,
    goals: [['keyManyToFew', 'at most', 2]],
  },
  burst: {
    about: '300 and 3,000 claims at once against the floor',
    goals: [
      ['on1.small.readyToFloor', 'at most', 1.8],
      ['on3.small.readyToFloor', 'at most', 2.2],
      ['on3.large.readyToFloor', 'at most', 2.2],
      ['warmShare', 'at least', 1],
      ['largeToSmall', 'at most', 1.3],
    ],
  },
  fill: {
    about: 'filling a pool of 1,000 against the same writes made bare, 32 at a time',
    goals: [['on1.fillToBare', 'at most', 1.5]],
  },
  rest: {
    about: '300 bound claims: requests at rest, RSS, and the cost of a restart',
    goals: [
      ['atRest.requests', 'at most', 0],
      ['rssMiB', 'at most', 150],
      ['restartPerReplica.requests', 'at most', 50],
      ['restartPerReplica.writes', 'at most', 0],
      ['restartToBindSeconds', 'at most', 2.6],
    ],
  },
  memory: {
    about: '10,000 bound claims: heap, CPU at rest, and the busiest of 4 replicas',
    goals: [
      ['heapKBPerClaim', 'at most', 40],
      ['coreShareAtRest', 'at most', 0.02],
      ['busiestToAlone', 'at most', 0.4],
    ],
  },
  scale: {
    about: '100,000 bound claims on 4 replicas: peak RSS, a bind against one in an empty installation, and a kill',
    isSlow: true,
    goals: [
      ['worstRssMiB', 'at most', 768],
      ['fullToEmpty', 'at most', 2],
      ['writesToHeld', 'at most', 0],
      ['kill.bindPauseSeconds', 'at most', 5],
    ],
  },
  match: {
    about: 'a match among 50,000 handles against one among 500; matches against bare NATS',
    goals: [
      ['manyToFew', 'at most', 2],
      ['matchesToBare', 'at least', 0.5],
    ],
  },
  queue: {
    about: 'a release among 10,000 waiting claims against one among 100, on 3 replicas',
    goals: [
      ['requestsLongToShort', 'at most', 2],
      ['cpuLongToShort', 'at most', 2],
    ],
  },
  watches: { about: 'open watches when 1,000 handles each have a namespace', goals: [['mostOpen', 'at most', 32]] },
  failover: {
    about: 'the pause in binding when a replica, NATS or the API server goes',
    goals: [
      ['sigkill.worstSeconds', 'at most', 5],
      ['sigterm.worstSeconds', 'at most', 1],
      ['natsServerLost.worstSeconds', 'at most', 10],
      ['natsGone.resumeSeconds', 'at most', 5],
      ['natsGone.builtCold', 'at most', 0],
      ['natsGone.deleted', 'at most', 0],
      ['natsGone.poolExcess', 'at most', 0],
      ['changesMissed', 'at most', 0],
    ],
  },
  neighbours: {
    about: "a healthy provider's cold claim beside 500 hung objects, and beside 500 oversize claims",
    goals: [
      ['hung.readyToQuiet', 'at most', 2],
      ['oversize.readyToQuiet', 'at most', 2],
      ['oversize.restartedReadyToQuiet', 'at most', 2],
    ],
  },
  plan: {
    about: 'poolkeeper plan for 1,000 providers and 5,000 claims',
    goals: [['allEdited.seconds', 'at most', 30]],
  },
  client: { about: "CPU for each request, against the library's generated client" },
  quota: { about: 'quota pools with many claims and namespaces' },
  autoscale: { about: 'a pool that follows demand, against a fixed one; it redraws docs/autoscale.svg' },
  silence: { about: 'recovery from a proxy that goes silent without closing', isSlow: true },
  churn: {
    about: 'heap, timers and sockets over 20 minutes of claims coming and going',
    isSlow: true,
    goals: [
      ['heapMiB.growth', 'at most', 1.05],
      ['timers.growth', 'at most', 1.1],
      ['sockets.growth', 'at most', 1.1],
    ],
  },
};
