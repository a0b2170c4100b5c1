import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Member } from '@/lib/archive/member';
import { InputError } from '@/lib/base/errors';
import { forEachLine } from '@/lib/base/lines';

/** Those columns of each table or view that it has. */
export type Wanted = Record<string, string[]>;

export interface RowVisitor {
  /** Called before a table's rows, and not at all for one that is absent. */
  begin(table: string, columns: string[]): void;
  /** NULL is the empty string. */
  row(cells: string[]): void;
}

const HEADER_BYTES = 100;
const LEAST_SECONDS = 10;
const BYTES_A_SECOND = 2 ** 20;
const HEAP_BYTES = 2 ** 30;
/** Views repeat what tables hold once, so rows can be larger than the file, though not without end. */
const MOST_EXPANSION = 32;
const LONGEST_CELL = 65_536;
const LONGEST_REPEATED = 32;

/**
 * A database's views are programs that its author wrote, and the library aborts on text that is not UTF-8. So another
 * process reads it, and ends itself at the deadline even if this one is gone. It writes a line of JSON for each table
 * and row. A long text, such as a kernel's name, is written once, and after that as its number.
 */
const READER = `
  const { library, file, wanted, seconds } = JSON.parse(process.argv[1]);
  const { rmSync } = require('node:fs');
  const { Worker } = require('node:worker_threads');
  const watchdog = 'setTimeout(() => process.kill(process.pid, "SIGKILL"), ' + seconds * 1000 + ')';
  new Worker(watchdog, { eval: true }).unref();

  const write = (text) => new Promise((resolve) => process.stdout.write(text, resolve));
  async function copyRows() {
    const database = new (require(library))(require('node:url').pathToFileURL(file).href + '?mode=ro&immutable=1');
    database.exec('PRAGMA hard_heap_limit = ${HEAP_BYTES}; PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON');
    database.exec('PRAGMA query_only = ON; PRAGMA temp_store = MEMORY; PRAGMA mmap_size = 0');
    const numbers = new Map();
    const brief = (text) => numbers.get(text) ?? (text.length > ${LONGEST_REPEATED} && numbers.set(text, numbers.size), text);
    for (const [table, names] of Object.entries(wanted)) {
      const present = database.prepare('SELECT lower(name) FROM pragma_table_info(?)').raw().all(table).flat();
      rmSync(file, { force: true });
      const columns = names.filter((name) => present.includes(name));
      if (columns.length === 0) continue;
      const cells = columns.map((name) => 'ifnull(substr(CAST([' + name + '] AS TEXT), 1, ${LONGEST_CELL}), ' + "'')");
      let lines = JSON.stringify({ table, columns }) + '\\n';
      for (const row of database.prepare('SELECT ' + cells.join() + ' FROM [' + table + ']').raw().iterate()) {
        lines += JSON.stringify(row.map(brief)) + '\\n';
        if (lines.length < 65536) continue;
        await write(lines);
        lines = '';
      }
      await write(lines);
    }
  }
  copyRows().catch((error) => write(JSON.stringify({ error: String(error.message) }) + '\\n'));
`;

type Message = (string | number)[] | { table: string; columns: string[] } | { error: string };

/**
 * Reads an uploaded SQLite file without trusting it. Returns why it could not be read to its end, or null.
 * Throws InputError where it takes more time, or gives more rows, than a file of its size can need.
 */
export async function readUntrustedSqlite(member: Member, wanted: Wanted, visitor: RowVisitor): Promise<string | null> {
  // SQLite opens only files that have a name.
  const folder = await mkdtemp(join(tmpdir(), 'tickscope-'));
  try {
    const file = join(folder, 'upload.db');
    await pipeline(copied(member.chunks()), createWriteStream(file));
    const { size } = await stat(file);
    // SQLite would read the missing part of a page as zeros.
    if (size < statedSize(member.head)) return 'it is shorter than its header says';
    return await readInChild({ file, size, path: member.path }, wanted, visitor);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function statedSize(head: Buffer): number {
  if (head.length < HEADER_BYTES) return HEADER_BYTES;
  const pageBytes = head.readUInt16BE(16);
  return (pageBytes === 1 ? 65_536 : pageBytes) * head.readUInt32BE(28);
}

/** A chunk is valid only until the next is asked for, and a stream asks early. */
async function* copied(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) yield Buffer.from(chunk);
}

async function readInChild(
  { file, size, path }: { file: string; size: number; path: string },
  wanted: Wanted,
  visitor: RowVisitor,
): Promise<string | null> {
  const seconds = LEAST_SECONDS + Math.ceil(size / BYTES_A_SECOND);
  const library = createRequire(import.meta.url).resolve('libsql');
  const child = spawn(process.execPath, ['-e', READER, JSON.stringify({ library, file, wanted, seconds })], {
    env: {} as NodeJS.ProcessEnv,
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const ended = once(child, 'close');
  const texts: string[] = [];
  const inFull = (cell: string | number): string => {
    if (typeof cell === 'number') return texts[cell];
    if (cell.length > LONGEST_REPEATED) texts.push(cell);
    return cell;
  };
  let bytesLeft = size * MOST_EXPANSION;
  let problem: string | null = null;
  try {
    await forEachLine(child.stdout, path, (line) => {
      if ((bytesLeft -= line.length) < 0) throw new InputError(`${path}: its views give more rows than it can hold.`);
      const message = parseMessage(line);
      if (Array.isArray(message)) visitor.row(message.map(inFull));
      else if ('table' in message) visitor.begin(message.table, message.columns);
      else problem = message.error;
    });
    const [code, signal] = await ended;
    if (signal === 'SIGKILL') throw new InputError(`${path}: its views gave no answer within ${seconds} s.`);
    return code === 0 ? problem : 'SQLite failed on its contents';
  } finally {
    child.kill('SIGKILL');
  }
}

function parseMessage(line: string): Message {
  try {
    return JSON.parse(line) as Message;
  } catch {
    return { error: 'the reader was stopped' };
  }
}
