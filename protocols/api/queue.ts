// What a claim that waits records of its place in a queue (C60 to C64).

/** What a pool's access rule gives a namespace. */
export interface PoolTerms {
  priority?: number;
  maxClaims?: number;
}

/** All that decides a claim's turn, besides its age and what its namespace holds. */
export interface QueueTerms {
  /** When the operator first saw the claim, to the microsecond. It orders claims that were made in the same second. */
  since: string;
  /** The provider of its first entry. Only for a claim that has no handle built, and so takes its turn for one. */
  provider?: string;
  /** The pools that it names and may use. Without them, any. */
  pools?: string[];
  /** Of its pools, the one that `position` is counted for. If it names none, the one that is likely to serve it. */
  pool?: string;
  /** From its providers' access rules. */
  priority?: number;
  poolTerms?: Record<string, PoolTerms>;
  /** Of a seat whose set has been given room, in milliseconds. It goes before other claims of its priority. */
  admittedAt?: number;
  /** The `maxClaims` that it waits for room under, by subject, as `ResourceProvider sandbox`. */
  limits?: Record<string, number>;
}

export interface QueuePosition {
  /** 1 is served next. */
  position: number;
  length: number;
  pool?: string;
}

/** The position is rewritten only when it has changed much, so `observedAt` says how old it is. */
export interface QueueStatus extends QueueTerms, Partial<QueuePosition> {
  observedAt?: string;
}
