import { common, createLowlight } from 'lowlight';

/** A run of text. `kind` is the highlighter's word for it, such as `keyword`; empty for plain text. */
export interface Token {
  text: string;
  kind: string;
}

type SyntaxNode = ReturnType<ReturnType<typeof createLowlight>['highlight']>['children'][number];

const lowlight = createLowlight(common);
lowlight.registerAlias({ cpp: ['h', 'tcc', 'inl', 'ipp', 'tpp', 'inc', 'def', 'cu', 'cuh', 'hip'] });

/** Highlighting more than this would hold up the page. */
const MOST_CHARACTERS = 600_000;

/** The tokens of each line; null for an unknown language. No markup is made, so the text stays text. */
export function highlight(path: string, lines: string[]): Token[][] | null {
  // The headers of the C++ library have no extension.
  const language = /\.([^./]+)$/.exec(path)?.[1].toLowerCase() ?? 'cpp';
  const text = lines.join('\n');
  if (!lowlight.registered(language) || text.length > MOST_CHARACTERS) return null;
  const tokens: Token[][] = [[]];
  function add(node: SyntaxNode, kind: string): void {
    if (node.type === 'element') {
      const [className] = node.properties.className as string[];
      for (const child of node.children) add(child, className.replace('hljs-', ''));
    } else if (node.type === 'text') {
      node.value.split('\n').forEach((part, index) => {
        if (index > 0) tokens.push([]);
        if (part) tokens.at(-1)!.push({ text: part, kind });
      });
    }
  }
  for (const node of lowlight.highlight(language, text).children) add(node, '');
  return tokens;
}
