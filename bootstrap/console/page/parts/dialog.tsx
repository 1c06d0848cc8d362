// A button that asks before it acts. The browser's own dialog keeps the focus in, closes on Escape, and gives the focus back.
import { useEffect, useId, useRef, useState, type ReactNode } from 'react';
import { useAttempt, type Attempt } from '../hooks.js';
import { Fault } from './layout.js';
import { notify } from './notices.js';

interface Opener {
  label: string;
  title: string;
  tone?: 'danger' | 'primary';
}

export function DialogButton(props: Opener & { children(close: () => void): ReactNode }): ReactNode {
  const { label, title, tone, children } = props;
  const [isOpen, setOpen] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useEffect(() => {
    if (isOpen) dialog.current?.showModal();
  }, [isOpen]);
  return (
    <>
      <button className={tone} onClick={() => setOpen(true)}>
        {label}
      </button>
      {isOpen && (
        <dialog ref={dialog} aria-labelledby={id} onClose={() => setOpen(false)}>
          <h2 id={id}>{title}</h2>
          {children(() => dialog.current?.close())}
        </dialog>
      )}
    </>
  );
}

interface Question {
  confirm: string;
  /** Gives what to tell the user. */
  act(answers: Record<string, string>): Promise<string>;
  children: ReactNode;
}

export function Ask({ label, title, tone, ...question }: Opener & Question): ReactNode {
  return (
    <DialogButton label={label} title={title} tone={tone}>
      {(close) => <Answers {...question} tone={tone} close={close} />}
    </DialogButton>
  );
}

function Answers({ confirm, act, children, tone, close }: Question & { tone?: string; close(): void }): ReactNode {
  const attempt = useAttempt();
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        const answers = Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>;
        attempt.run(() => act(answers).then(notify).then(close));
      }}
    >
      {children}
      <Submit attempt={attempt} label={confirm} tone={tone} cancel={close} />
    </form>
  );
}

/** Cancel comes first, so that it has the focus where there is no field. */
export function Submit(props: { attempt: Attempt; label: string; tone?: string; cancel?: () => void }): ReactNode {
  const { attempt, label, tone, cancel } = props;
  return (
    <>
      <Fault refusal={attempt.refusal} />
      <div className="actions submit">
        {cancel && (
          <button type="button" onClick={cancel}>
            Cancel
          </button>
        )}
        <button className={`primary ${tone ?? ''}`} aria-disabled={attempt.isBusy} aria-busy={attempt.isBusy}>
          {label}
        </button>
      </div>
    </>
  );
}
