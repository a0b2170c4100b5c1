import { build } from './prepare.js';

build();
process.argv.splice(2, 0, 'serve');
await import('../dist/cli.js');
