import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';

/** A small speedscope file whose folded export takes `megabytes`: each of its stacks spells out 100 names of 100 bytes. */
export function traceWithLargeExport(megabytes: number) {
  const stacks = megabytes * 100;
  const frames = Array.from({ length: 98 + 1000 }, (_, at) => ({ name: `function_${at}_`.padEnd(99, 'x') }));
  const trunk = [...Array(98).keys()];
  const samples = Array.from({ length: stacks }, (_, at) => [...trunk, 98 + Math.floor(at / 1000), 98 + (at % 1000)]);
  const profile = { type: 'sampled', name: 'cpu', unit: 'none', samples, weights: samples.map(() => 1) };
  const $schema = 'https://www.speedscope.app/file-format-schema.json';
  return Buffer.from(JSON.stringify({ $schema, shared: { frames }, profiles: [profile] }));
}

/** Begins a download, and reads none of it. */
export async function stalledDownload(url: string): Promise<IncomingMessage> {
  return (await once(get(url, { agent: false }), 'response'))[0];
}
