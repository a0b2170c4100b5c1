'use client';

import { Check, Copy } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { Button, type ButtonLook } from './button';
import styles from './copy.module.css';

export async function copyText(text: string): Promise<void> {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A server reached over plain HTTP has no clipboard API.
  const supply = (event: ClipboardEvent): void => {
    event.clipboardData?.setData('text/plain', text);
    event.preventDefault();
  };
  document.addEventListener('copy', supply);
  document.execCommand('copy');
  document.removeEventListener('copy', supply);
}

export function CopyButton({
  text,
  children,
  ...look
}: ButtonLook & { text: string; children?: ReactNode }): ReactNode {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  return (
    <Button
      icon={copied ? <Check /> : <Copy />}
      label={children ? undefined : 'Copy'}
      onClick={() => copyText(text).then(() => setCopied(true))}
      {...look}
    >
      {children && copied ? 'Copied' : children}
    </Button>
  );
}

/** Commands or other text to copy. */
export function CodeBlock({ code, maxHeight = 320 }: { code: string; maxHeight?: number }): ReactNode {
  return (
    <div className={styles.block}>
      <pre tabIndex={0} style={{ maxHeight }}>
        {code}
      </pre>
      <CopyButton text={code} variant="ghost" size="small" />
    </div>
  );
}
