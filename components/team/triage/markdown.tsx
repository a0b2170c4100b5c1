import type { ReactNode } from 'react';
import ReactMarkdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import { MENTION } from '@/lib/team/rules';
import styles from './discussion.module.css';

interface MarkdownNode {
  type: string;
  value?: string;
  children?: MarkdownNode[];
  data?: object;
}

function markMentions(node: MarkdownNode, handles: string[]): void {
  node.children &&= node.children.flatMap((child) => {
    markMentions(child, handles);
    if (child.type !== 'text') return child;
    // Splitting on a pattern with one group leaves the handles at the odd places.
    return child.value!.split(MENTION).map((part, at): MarkdownNode => {
      const text = { type: 'text', value: at % 2 ? `@${part}` : part };
      const isMention = at % 2 && handles.includes(part.toLowerCase());
      return isMention
        ? { type: 'strong', children: [text], data: { hProperties: { className: styles.mention } } }
        : text;
    });
  });
}

const COMPONENTS: Components = {
  a: ({ href, children }) =>
    href ? (
      <a href={href} target="_blank" rel="noreferrer nofollow">
        {children}
      </a>
    ) : (
      children
    ),
  // Loading an image would tell its host who reads the report, and when.
  img: ({ src, alt }) => (
    <a href={String(src)} target="_blank" rel="noreferrer nofollow">
      {alt || 'Image'}
    </a>
  ),
  pre: ({ children }) => <pre tabIndex={0}>{children}</pre>,
};

/** HTML in the text stays text, and links that would run a script are dropped. */
export function Markdown({ text, handles }: { text: string; handles: string[] }): ReactNode {
  const mentions = () => (tree: MarkdownNode) => markMentions(tree, handles);
  return (
    <div className={styles.markdown}>
      <ReactMarkdown remarkPlugins={[remarkGfm, mentions]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
