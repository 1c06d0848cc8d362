import { DOMAIN, thingProvider, World } from '../../support/world.js';

export const TEMPLATE = { spec: { provider: { name: 'thing' } } };
export const IN_POOL = { ...TEMPLATE, metadata: { annotations: { [`${DOMAIN}/resource-pool-name`]: 'lab' } } };

/** A world with the provider `thing`, and the pool `lab` if it is given. */
export class Hall extends World {
  static async open(provider: object = {}, pool?: object): Promise<Hall> {
    const hall = await new Hall().start();
    await hall.create('provider', 'thing', thingProvider(provider));
    if (pool) await hall.create('pool', 'lab', { provider: { name: 'thing' }, ...pool });
    return hall;
  }

  async book(name: string, spec: object, metadata: object = {}): Promise<any> {
    const set = await this.create('claimSet', name, { template: TEMPLATE, ...spec }, metadata);
    await this.advance(2000);
    return this.fresh(set);
  }

  async edit(set: any, spec: object): Promise<void> {
    await this.patch(set, { spec });
    await this.advance(2000);
  }

  seats({ metadata }: any): any[] {
    return this.list('claim').filter((claim) => claim.metadata.ownerReferences?.[0]?.uid === metadata.uid);
  }

  bound(set: any): any[] {
    return this.seats(set).filter(({ status }) => status?.resourceHandle);
  }

  status(set: any): any {
    return this.fresh(set).status;
  }

  reason(object: any): string {
    return this.condition(object, 'Ready')?.reason;
  }
}
