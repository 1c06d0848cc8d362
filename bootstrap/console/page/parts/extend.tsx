import type { ReactNode } from 'react';
import type { Identity } from '../../wire.js';
import { perform } from '../api.js';
import { dateOf } from '../words.js';
import { Ask } from './dialog.js';
import { Field } from './layout.js';

interface Props {
  action: 'extend' | 'extendSet';
  of: Identity;
  endsAt: number;
  limits?: string;
}

export function Extend({ action, of: { namespace, name, uid }, endsAt, limits = '' }: Props): ReactNode {
  async function act({ by = '' }: Record<string, string>): Promise<string> {
    const granted = await perform(action, { namespace, name, uid, by: by.trim() });
    const end = dateOf(granted.endsAt);
    return granted.isLimited ? `${name} ends ${end}, which is the latest that is allowed.` : `${name} now ends ${end}.`;
  }
  return (
    <Ask label="Extend" title={`Extend ${name}`} confirm="Extend" act={act}>
      <p>
        It ends {dateOf(endsAt)}. {limits}
      </p>
      <Field label="Extend by" name="by" defaultValue="1h" required hint="Such as 30m, 4h or 2d." />
    </Ask>
  );
}
