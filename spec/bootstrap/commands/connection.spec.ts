import { expect, it } from 'vitest';
import { openApi } from '../../../bootstrap/commands/connection.js';
import { listening, listeningSecurely } from '../../protocols/kubernetes/listening.js';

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

async function failureAt(server: string) {
  const { api } = await openApi({ server });
  const error = await api.list({ apiVersion: 'v1', kind: 'Secret' }).catch((error) => error);
  api.close();
  return error;
}

it.each([200, 400, 404])('names the address of a server that answers %i with a web page', async (code) => {
  const { url } = await listening((_, response) => response.writeHead(code).end('<html>hi</html>'));
  expect((await failureAt(url)).message).toContain(`(${url}); if that is not the API server's address`);
});

it("still takes the API server's own plain 404 for a kind that is not served", async () => {
  const { url } = await listening((_, response) => response.writeHead(404).end('404 page not found\n'));
  expect((await failureAt(url)).reason).toBe('KindNotServed');
});

it('says what to check for a port without TLS, and for an unknown authority', async () => {
  const plain = (await listening()).url.replace('http:', 'https:');
  expect((await failureAt(plain)).message).toContain(`the server does not speak TLS (${plain}); `);
  const { url } = await listeningSecurely();
  expect((await failureAt(url)).message).toContain(`(${url}); check the kubeconfig's certificate-authority`);
});
