import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** The one-way flow of docs/architecture.md: which folders of lib each folder may import. */
const MAY_IMPORT = {
  base: [],
  profile: ['base'],
  archive: ['base'],
  formats: ['base', 'profile', 'archive'],
  symbols: ['base', 'profile'],
  analysis: ['base', 'profile'],
  export: ['base', 'profile', 'analysis'],
  store: ['base', 'profile'],
  pipeline: ['base', 'profile', 'archive', 'formats', 'symbols', 'analysis', 'export', 'store'],
  team: ['base', 'profile', 'store'],
};
const FOLDERS = [...Object.keys(MAY_IMPORT), 'server', 'cli'];
const KNOW_PRISMA = ['store', 'team'];
const TESTS = ['**/*.test.{ts,tsx}', 'tests/**'];

const layerRules = Object.entries(MAY_IMPORT).map(([folder, allowed]) => {
  const forbidden = FOLDERS.filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    { regex: `^@/lib/(${forbidden.join('|')})(/|$)`, message: `lib/${folder} may import only: ${allowed.join(', ')}.` },
    { regex: `^(\\.\\./)+(${FOLDERS.join('|')})/`, message: 'Import other folders as @/lib/….' },
    { regex: '^(next|react|react-dom|@/app|@/components)(/|$)', message: 'Only app and components know React.' },
  ];
  if (!KNOW_PRISMA.includes(folder)) {
    patterns.push({ regex: '^@prisma/|/generated/', message: 'Only lib/store and lib/team know Prisma.' });
  }
  return { files: [`lib/${folder}/**`], ignores: TESTS, rules: { 'no-restricted-imports': ['error', { patterns }] } };
});

export default typescript.config(
  { ignores: ['.next', 'dist', 'data', 'lib/store/generated', 'next-env.d.ts', 'test-results'] },
  js.configs.recommended,
  typescript.configs.recommended,
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  {
    files: ['{app,components,lib}/**/*.{ts,tsx}'],
    ignores: TESTS,
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  { files: TESTS, rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  {
    files: ['{app,components}/**/*.{ts,tsx}'],
    plugins: { 'react-hooks': reactHooks },
    rules: {
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
      '@typescript-eslint/no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: '^@/lib/(archive|formats|symbols|store|pipeline|server|cli)(/|$)',
              allowTypeImports: true,
              message: 'Pages get their data from the API; import only types from here.',
            },
          ],
        },
      ],
    },
  },
  layerRules,
);
