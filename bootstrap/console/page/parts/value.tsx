// A value that can be copied, and that stays hidden until it is asked for if it is a secret.
import { useState, type ReactNode } from 'react';
import { useAttempt } from '../hooks.js';
import { Fault } from './layout.js';
import { notify } from './notices.js';

const MASK = '••••••••••••';

export function Value({ name, text }: { name: string; text: string }): ReactNode {
  const isLink = /^https?:\/\/\S+$/.test(text);
  return (
    <div className="value">
      <code>
        {isLink ? (
          <a href={text} target="_blank" rel="noreferrer">
            {text}
          </a>
        ) : (
          text
        )}
      </code>
      <Copy name={name} read={() => Promise.resolve(text)} />
    </div>
  );
}

/** Without `read`, the user may not see it. */
export function Secret({ name, read }: { name: string; read?: () => Promise<string> }): ReactNode {
  const [text, setText] = useState<string>();
  const attempt = useAttempt();
  if (!read) return <span className="muted">Secret. You may not read Secrets in this namespace.</span>;
  const verb = text === undefined ? 'Reveal' : 'Hide';
  const toggle = async (): Promise<void> => setText(text === undefined ? await read() : undefined);
  return (
    <>
      <div className="value">
        <code>{text ?? MASK}</code>
        <button className="small" aria-label={`${verb} ${name}`} onClick={() => attempt.run(toggle)}>
          {verb}
        </button>
        <Copy name={name} read={read} />
      </div>
      <Fault refusal={attempt.refusal} />
    </>
  );
}

function Copy({ name, read }: { name: string; read(): Promise<string> }): ReactNode {
  const copy = (): void =>
    void read()
      .then((text) => navigator.clipboard.writeText(text))
      .then(
        () => notify(`Copied ${name}.`),
        (error: Error) => notify(`${name} could not be copied. ${error.message}`),
      );
  return (
    <button className="small" aria-label={`Copy ${name}`} onClick={copy}>
      Copy
    </button>
  );
}
