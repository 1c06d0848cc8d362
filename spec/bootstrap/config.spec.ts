import { describe, expect, it } from 'vitest';
import { configFrom } from '../../bootstrap/config.js';

const env = { OPERATOR_NAMESPACE: 'poolboy' };

describe('the settings (O13, O14)', () => {
  it("have Poolboy's defaults", () => {
    expect(configFrom(env)).toMatchObject({
      names: {
        domain: 'poolboy.gpte.redhat.com',
        namespace: 'poolboy',
        kinds: { claim: { apiVersion: 'poolboy.gpte.redhat.com/v1' } },
      },
      claimsIntervalMs: 60_000,
      handlesIntervalMs: 60_000,
      poolsIntervalMs: 10_000,
      refreshIntervalMs: 600_000,
      metricsEnabled: true,
      metricsPort: 9091,
      etaEnabled: false,
      strictTenancy: false,
      quotaPoolsEnabled: false,
    });
  });

  it("accept what Poolboy's chart sets, and prefer a pod's namespace", () => {
    const chart = {
      ...env,
      OPERATOR_MODE: 'manager',
      RESOURCE_HANDLER_COUNT: '3',
      METRICS_ENABLED: 'TRUE',
      MANAGE_CLAIMS_INTERVAL: '5',
    };
    expect(configFrom(chart, 'pod')).toMatchObject({
      names: { namespace: 'pod' },
      metricsEnabled: true,
      claimsIntervalMs: 5000,
    });
    expect(configFrom({ ...env, METRICS_ENABLED: 'no' }).metricsEnabled).toBe(false);
  });

  it.each([
    ['OPERATOR_NAMESPACE', ''],
    ['OPERATOR_NAMESPACE', 'Not/One'],
    ['OPERATOR_DOMAIN', 'nodots'],
    ['OPERATOR_MODE', 'resource-handler'],
    ['MANAGE_CLAIMS_INTERVAL', '0'],
    ['MANAGE_POOLS_INTERVAL', '10s'],
    ['RESOURCE_REFRESH_INTERVAL', '1.5'],
    ['METRICS_PORT', '70000'],
    ['EXPIRY_WARNING_SECONDS', '15m'],
    ['EVENTS_URL', 'billing.example.com/events'],
    ['EVENTS_URL', 'billing.example.com:8080'],
    ['QUOTA_POOLS_ENABLED', 'a\nb'],
  ])('refuse %s=%j in one line that names it', (name, value) => {
    expect(() => configFrom({ ...env, [name]: value })).toThrow(new RegExp(`^${name} must [^\\n]+$`));
  });

  it('do not repeat a secret that they refuse', () => {
    const EVENTS_URL = 'https://billing.example.com';
    for (const wrong of [
      { EVENTS_URL: 'https://me:hunter2@billing.example.com' },
      { EVENTS_URL, EVENTS_TOKEN: 'Bearer hunter2' },
    ])
      expect(() => configFrom({ ...env, ...wrong })).toThrow(/^EVENTS_(?!.*hunter2)/);
  });
});
