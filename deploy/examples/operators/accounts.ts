// The handler style. An Account gets a password, and the quota of its plan, which is a ConfigMap.
//   kubectl apply -f accounts.crd.yaml && npx tsx accounts.ts
import { randomBytes } from 'node:crypto';
import {
  ConfigMaps,
  createOperator,
  defineKind,
  isAlreadyExists,
  PermanentError,
  Secrets,
  TemporaryError,
  type KubernetesObject,
  type ObjectContext,
} from 'poolkeeper/kernel';

interface Account extends KubernetesObject {
  spec: { plan: string; expires?: string };
  status?: { secret?: string; quota?: number; expired?: boolean };
}

const Accounts = defineKind<Account>('example.com/v1', 'Account');

// A handler may run twice, so what it creates is named after the uid.
const secretOf = ({ metadata: { uid, namespace } }: Account) => ({ name: `account-${uid}`, namespace });

async function quotaOf({ body, namespace, api }: ObjectContext<Account, unknown>) {
  const plan = await api.get(ConfigMaps, body.spec.plan, namespace);
  if (!plan) throw new TemporaryError(`there is no plan ${body.spec.plan} yet`, { delayMs: 2000 });
  const quota = Number(plan.data?.quota);
  if (!Number.isInteger(quota)) throw new PermanentError(`the plan ${body.spec.plan} has no quota`);
  return quota;
}

const operator = createOperator('accounts.example.com');

operator
  .controller(Accounts, { memo: () => ({ warned: false }), postLogsFrom: 'warn' })
  // What a handler returns goes into status, under its id.
  .onCreate('secret', async ({ body, api }) => {
    const metadata = secretOf(body);
    const password = Buffer.from(randomBytes(16).toString('hex')).toString('base64');
    await api.create({ ...Secrets, metadata, data: { password } }).catch((error) => {
      if (!isAlreadyExists(error)) throw error;
    });
    return metadata.name;
  })
  .onCreate('quota', quotaOf)
  .onField('quota', 'spec.plan', quotaOf)
  .onDelete('revoke', async ({ body, api }) => {
    await api.delete({ ...Secrets, ...secretOf(body) });
  })
  .timer(
    'expired',
    ({ body, memo, post, clock }) => {
      const expired = Date.parse(body.spec.expires ?? '') < clock.now();
      if (expired && !memo.warned) post({ type: 'Warning', reason: 'Expired', message: 'The account has expired' });
      memo.warned = expired;
      return expired;
    },
    { intervalMs: 60_000, when: ({ spec }) => spec.expires !== undefined },
  );

await operator.run();
