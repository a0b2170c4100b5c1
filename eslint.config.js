import js from '@eslint/js';
import { createTypeScriptImportResolver } from 'eslint-import-resolver-typescript';
import { importX } from 'eslint-plugin-import-x';
import reactHooks from 'eslint-plugin-react-hooks';
import regexp from 'eslint-plugin-regexp';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** The one-way flow of docs/architecture.md: which folders of lib each folder may import. */
const MAY_IMPORT = {
  base: [],
  profile: ['base'],
  archive: ['base'],
  formats: ['base', 'profile', 'archive'],
  symbols: ['base', 'profile'],
  query: ['base', 'profile'],
  views: ['base', 'profile', 'symbols', 'query'],
  export: ['base', 'profile', 'query', 'views'],
  collector: ['base', 'profile', 'symbols'],
  reading: ['base', 'profile', 'archive', 'formats', 'symbols'],
  store: ['base', 'profile'],
  workers: ['base', 'store'],
  uploads: ['base', 'store'],
  'symbol-store': ['base', 'profile', 'archive', 'symbols', 'query', 'views', 'reading', 'store', 'workers'],
  jobs: ['base', 'profile', 'symbols', 'query', 'views', 'reading', 'store', 'workers', 'uploads', 'symbol-store'],
  team: ['base', 'profile', 'store'],
};
MAY_IMPORT.server = Object.keys(MAY_IMPORT);
MAY_IMPORT.cli = Object.keys(MAY_IMPORT);
const FOLDERS = Object.keys(MAY_IMPORT);
const KNOW_PRISMA = ['store', 'team'];
const TESTS = ['**/*.test.{ts,tsx}', 'tests/**'];

const layerRules = Object.entries(MAY_IMPORT).map(([folder, allowed]) => {
  const forbidden = FOLDERS.filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    { regex: `^@/lib/(${forbidden.join('|')})(/|$)`, message: `lib/${folder} may import only: ${allowed.join(', ')}.` },
    { regex: `^(\\.\\./)+(${FOLDERS.join('|')})/`, message: 'Import other folders as @/lib/….' },
    { regex: '^(next/|react|@/app|@/components)', message: 'Only app and components know React.' },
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
  {
    files: ['{app,components,lib}/**/*.{ts,tsx}'],
    ignores: TESTS,
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts', '.tsx'],
      'import-x/resolver-next': [createTypeScriptImportResolver()],
    },
    rules: { 'import-x/no-cycle': ['error', { ignoreExternal: true }] },
  },
  {
    // A line of a trace may be megabytes long, and these patterns take quadratic time on a run of blanks or the like.
    files: ['lib/**/*.ts'],
    ignores: TESTS,
    plugins: { regexp },
    rules: {
      'regexp/no-super-linear-backtracking': 'error',
      'regexp/no-super-linear-move': ['error', { ignorePartial: false }],
    },
  },
  { files: TESTS, rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  {
    files: ['{app,components}/**/*.{ts,tsx}'],
    ignores: TESTS,
    plugins: { 'react-hooks': reactHooks },
    rules: {
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
      '@typescript-eslint/no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: '^@/lib/(?!(base|profile|query|views|export|team)/)\\w[\\w-]*(/|$)',
              allowTypeImports: true,
              message: 'Pages get their data from the API; import only types from here.',
            },
            {
              regex: '^@/lib/(query|views)/(?!(.+/)?(capabilities|describe|filter|heaviest-first|keys|shape|work)$)',
              allowTypeImports: true,
              message: 'Views are computed on the server, with modules that a browser lacks; import only their types.',
            },
          ],
        },
      ],
    },
  },
  layerRules,
);
