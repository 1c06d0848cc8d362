// A restore of etcd, as a second server that has only the start of the first one's history.
import { describe, expect, it } from 'vitest';
import { Store } from '../../../actors/kernel/store.js';
import { TransportError } from '../../../protocols/kubernetes/transport.js';
import { at, setUp, WIDGET, widget } from '../../protocols/kubernetes/support.js';
import { quietRuntime } from '../../support/control-plane/cluster.js';

async function aheadOfTheSnapshot() {
  const [first, restored] = [setUp(), setUp()];
  for (const { server } of [first, restored]) server.create({ ...widget('old'), size: 1 });
  const store = new Store<any>(first.api, { ...quietRuntime, clock: first.clock }, { kind: WIDGET });
  store.start();
  await first.clock.advance(2000);
  first.server.patch(at('old'), { size: 2 });
  for (const name of ['lost-1', 'lost-2']) first.server.create(widget(name));
  await first.clock.advance(2000);
  const switchOver = () => {
    first.wire.script = (request, listener) => {
      // A real server accepts a version that it has not reached, and sends nothing.
      if (
        request.query?.resourceVersion === store.get('default/lost-2')?.metadata.resourceVersion &&
        request.query?.watch
      )
        queueMicrotask(() => listener.opened());
      else restored.line[request.query?.watch ? 'stream' : 'request'](request, listener);
      return true;
    };
    first.line.closeWatches();
  };
  const held = () =>
    [...store.entries()].map(({ object }) => object).sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  return { first, restored: restored.server, switchOver, held };
}

describe('R65: after a restore of etcd, a store', () => {
  it('notices that its version is in the future, and takes a version that was given out again', async () => {
    const { first, restored, switchOver, held } = await aheadOfTheSnapshot();
    const again = restored.patch(at('old'), { size: 3 });
    expect(again.metadata).toEqual(first.server.get(at('old'))!.metadata);
    restored.create(widget('new'));
    switchOver();
    await first.clock.advance(1000);
    expect(held()).toEqual(restored.list(WIDGET));
  });

  it('lists again if the server was down, since the new history may have passed its version', async () => {
    const { first, restored, switchOver, held } = await aheadOfTheSnapshot();
    first.wire.script = (_, listener) => {
      queueMicrotask(() => listener.failed(new TransportError('connection refused', 'unsent')));
      return true;
    };
    first.line.closeWatches();
    await first.clock.advance(5000);
    for (const name of 'abcdef') restored.create(widget(name));
    switchOver();
    await first.clock.advance(11_000);
    expect(held()).toEqual(restored.list(WIDGET));
  });
});
