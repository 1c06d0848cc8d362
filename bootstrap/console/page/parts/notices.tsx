// Says for a few seconds what an action has done.
import { useEffect, useState, type ReactNode } from 'react';

const SHOWN_MS = 6000;
let show: (notice: { text: string }) => void = () => undefined;

export const notify = (text: string): void => show({ text });

export function Notices(): ReactNode {
  const [notice, setNotice] = useState<{ text: string }>();
  useEffect(() => {
    show = setNotice;
    const timer = setTimeout(() => setNotice(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div className="notices" role="status">
      {notice && <p>{notice.text}</p>}
    </div>
  );
}
