import { describe, expect, it } from 'vitest';
import { pinsOf, promoted, undone } from '../../../actors/rules/rollout/pins.js';
import { lastPromotion } from '../../../actors/rules/rollout/undo.js';
import { Names } from '../../../protocols/api/names.js';

const names = new Names('poolboy');
const revisions: any[] = [1, 2, 3].map((revision) => ({ revision, data: { hash: `${revision}` } }));

/** Each handle is given as the revisions that it has been on. */
function rollout(...histories: string[]) {
  let handles = histories.map(([first, ...later]) =>
    later.reduce((handle, hash) => promoted(names, handle, 'app', hash), {
      metadata: { annotations: { [names.keys.revisions]: `app=${first}` } },
    } as any),
  );
  const move = (change: (handle: any) => any) =>
    (handles = handles.map(change)).map((handle) => pinsOf(names, handle).get('app')).join('');
  return {
    promote: (hash: string) => move((handle) => promoted(names, handle, 'app', hash)),
    undo({ from, count }: { from?: number; count?: number } = {}) {
      const last = lastPromotion({ names, provider: 'app', revisions, handles }, handles, from);
      const chosen = last && !last.isEarlier ? last.handles.slice(0, count) : [];
      return move((handle) => (chosen.includes(handle) ? undone(names, handle, 'app', last!.order) : handle));
    },
  };
}

describe('an undo (P61)', () => {
  it('takes back only the latest promotion, and an earlier one only when it is named', () => {
    const { undo } = rollout('123', '12', '12');
    expect([undo(), undo(), undo({ from: 2 })]).toEqual(['222', '222', '211']);
  });

  it('goes on with a promotion that is partly undone, wherever its handles came from', () => {
    const { undo } = rollout('13', '13', '12');
    expect([undo({ count: 1 }), undo(), undo()]).toEqual(['132', '112', '112']);
  });

  it('takes back a promotion that was made again', () => {
    const { undo, promote } = rollout('123', '12');
    expect([undo(), promote('3'), undo()]).toEqual(['22', '33', '22']);
  });

  it('knows that a promotion to a reverted provider came last', () => {
    const { undo } = rollout('232', '23', '12');
    expect([undo(), undo()]).toEqual(['332', '332']);
  });
});
