// What `claim`, `extend` and `release` share: the client, finding a claim or set by name, and reporting.
import type { Command } from 'commander';
import { ClaimError } from '../../client/errors.js';
import type { Booking, Client, Environment } from '../../client/index.js';
import { isForbidden, isKindNotServed } from '../../../protocols/kubernetes/errors.js';
import { messageOf } from '../../../protocols/runtime/log.js';
import { printable } from '../../printable.js';
import { targetOf, withDomainFlag, withTargetFlags, type TargetFlags } from '../connection.js';

export interface TenantFlags extends TargetFlags {
  readonly namespace?: string;
  readonly domain?: string;
}

export const say = (text: string): void => void process.stderr.write(`poolkeeper: ${printable(text)}\n`);

export const isMissing = (error: unknown): boolean => error instanceof ClaimError && error.reason === 'NotFound';

export function withTenantFlags(command: Command): Command {
  command.option('-n, --namespace <name>', "the claim's namespace (default: the context's)");
  return withDomainFlag(withTargetFlags(command));
}

/** Gives the exit code, which is 1 for what the claim itself refuses. */
export async function asTenant(flags: TenantFlags, work: (client: Client) => Promise<number>): Promise<number> {
  const { connect } = await import('../../client/index.js');
  const { namespace, domain } = flags;
  // A terminal that has been closed must not keep a claim from being released.
  process.stderr.on('error', () => undefined);
  const client = await connect({ ...targetOf(flags), namespace, domain, onWarning: (text) => say(`warning: ${text}`) });
  try {
    return await work(client);
  } catch (error) {
    if (isKindNotServed(error)) throw new Error(`${messageOf(error)} If it is, is --domain right?`, { cause: error });
    if (isForbidden(error) && / cannot \w+ resource /.test(messageOf(error)))
      throw new Error(`${messageOf(error)}. Is -n right, and do you have a tenant's Role there?`, { cause: error });
    if (!(error instanceof ClaimError) || isMissing(error)) throw error;
    say(error.message);
    return 1;
  } finally {
    client.close();
  }
}

/** The claim or the set of that name. A tenant may have no rights on sets, and a cluster may lack their CRD. */
export async function find(client: Client, text: string, uid?: string): Promise<Environment | Booking> {
  const [, kind, name = text] = /^(pkclaim|claim|pkset|set)\/(.*)$/.exec(text) ?? [];
  if (kind) return kind.endsWith('set') ? client.attachSet(name, { uid }) : client.attach(name, { uid });
  const [claim, set] = await Promise.allSettled([client.attach(name, { uid }), client.attachSet(name, { uid })]);
  if (claim.status === 'fulfilled' && set.status === 'fulfilled')
    throw new Error(`${name} is both a claim and a set. Write pkclaim/${name} or pkset/${name}`);
  if (claim.status === 'fulfilled') return claim.value;
  if (!isMissing(claim.reason)) throw claim.reason;
  if (set.status === 'fulfilled') return set.value;
  throw isMissing(set.reason) || isForbidden(set.reason) || isKindNotServed(set.reason) ? claim.reason : set.reason;
}
