/** The claim or set cannot give what was asked for, and waiting would not help. */
export class ClaimError extends Error {
  override readonly name = 'ClaimError';

  constructor(
    /** The reason of the condition that says so, or one of the client's own, which docs/client.md lists. */
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}
