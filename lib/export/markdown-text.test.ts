import { expect, test } from 'vitest';
import { code, escapeMarkdown } from './markdown-text';

test.each([
  ['12. step', String.raw`12\. step`],
  ['1) step', String.raw`1\) step`],
  ['- item', String.raw`\- item`],
  ['1.5 s, and 2. more', '1.5 s, and 2. more'],
])('%j starts no list', (text, escaped) => {
  expect(escapeMarkdown(text)).toBe(escaped);
});

test('a code span keeps its bars and backslashes inside the cell', () => {
  expect(code(String.raw`a||b\\|c\d`)).toBe('`' + String.raw`a\|\|b\\\\\|c\d` + '`');
});

test('a code span holds any number of backticks', () => {
  const text = 'a`'.repeat(200_000);
  expect(code(text) === `\`\` ${text} \`\``).toBe(true);
});
