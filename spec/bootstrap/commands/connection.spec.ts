import { expect, it } from 'vitest';
import { openApi } from '../../../bootstrap/commands/connection.js';
import { listening } from '../../protocols/kubernetes/listening.js';

it('has a command wait out a 429, and fail at once on anything else', async () => {
  const codes = [429, 200, 503];
  const resources = [{ name: 'secrets', kind: 'Secret', namespaced: true }];
  const { url } = await listening((_, response) =>
    response.writeHead(codes.shift()!).end(JSON.stringify({ resources })),
  );
  const { api } = await openApi({ server: url });
  await expect(api.list({ apiVersion: 'v1', kind: 'Secret' })).rejects.toMatchObject({ code: 503 });
  expect(codes).toEqual([]);
  api.close();
});
