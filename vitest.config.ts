import { defineConfig } from 'vitest/config';

/** These need no build. */
const QUICK_RUN = {
  include: ['{lib,components}/**/*.test.ts'],
  exclude: ['lib/{store,server}/**'],
  maxWorkers: '100%',
};

export default defineConfig({
  resolve: { alias: { '@': import.meta.dirname } },
  test: {
    include: ['{lib,components,tests}/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    ...(process.env.TICKSCOPE_QUICK && QUICK_RUN),
  },
});
