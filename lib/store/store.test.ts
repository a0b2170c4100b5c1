import { PrismaLibSql } from '@prisma/adapter-libsql';
import { PrismaPg } from '@prisma/adapter-pg';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, vi } from 'vitest';
import { afterNaming, extraSymbolFiles, recordNaming } from '@/lib/symbol-store/report-files';
import { NO_FILTERS, startEngine } from '@/scripts/schema-engine';
import { schemaFor } from '@/scripts/schema.js';
import { BACKENDS, type Backend } from '@/tests/support/backends';
import { temporaryFolder, until } from '@/tests/support/server';
import { MissingBlobError, type BlobStore } from './blobs';
import { connect } from './database';
import { BACKLOG_JOB } from './job-queue';
import { migrate, MIGRATIONS_TABLE } from './migrate';
import { purgeReport } from './reports';
import { openStore, type Store } from './store';
import { sweepStrayBlobs } from './sweep';
import { removeUpload } from './uploads';

/** Prisma's adapter cannot read the types `"char"`, `name` and `name[]` of PostgreSQL's catalog; they are text. */
function catalogPool(connectionString: string) {
  const AS_TEXT: Record<number, number> = { 18: 25, 19: 25, 1003: 1009 };
  const pool = new pg.Pool({ connectionString }).on('error', () => {});
  const query = pool.query.bind(pool) as any;
  pool.query = (async (...args: unknown[]) => {
    const result = await query(...args);
    for (const field of result.fields ?? []) field.dataTypeID = AS_TEXT[field.dataTypeID] ?? field.dataTypeID;
    return result;
  }) as any;
  return pool;
}

for (const { name, start, isMissing } of BACKENDS) {
  describe.skipIf(isMissing)(name, () => {
    let backend: Backend;
    let folder: string;
    let store: Store;
    let other: Store;

    beforeAll(async () => void (backend = await start()));
    afterAll(() => backend.stop());
    beforeEach(async () => {
      const env = { DATABASE_URL: '', TICKSCOPE_S3_BUCKET: '', ...(await backend.newInstall()) };
      for (const [variable, value] of Object.entries(env)) vi.stubEnv(variable, value);
      vi.stubEnv('TICKSCOPE_JOB_LEASE_SECONDS', '2');
      folder = temporaryFolder();
      store = await openStore(folder);
      other = await openStore(folder);
    });
    afterEach(async () => {
      await Promise.all([store.close(), other.close()]);
      rmSync(folder, { recursive: true });
      vi.unstubAllEnvs();
    });

    const written = new Set<string>();
    const put = (key: string, content: string | Buffer = key, blobs: BlobStore = store.blobs) =>
      store.withScratch(async (scratch) => {
        writeFileSync(join(scratch, 'file'), content);
        await blobs.put(key, join(scratch, 'file'));
        written.add(key);
      });
    /** Those that the folder or bucket itself holds. */
    const keys = async () => {
      const found = [];
      for (const key of written) if (await other.blobs.storage.read(key).then(buffer, () => null)) found.push(key);
      return found.sort();
    };

    it('has migrations that give exactly the tables of the models', async () => {
      const { location } = store;
      const table = `${location.provider === 'sqlite' ? '' : 'public.'}${MIGRATIONS_TABLE}`;
      const filters = { ...NO_FILTERS, externalTables: [table] };
      const push = async (content: string) => {
        const adapter =
          location.provider === 'sqlite'
            ? new PrismaLibSql({ url: `file:${location.path}` })
            : new PrismaPg(catalogPool(location.url));
        const engine = await startEngine(content, adapter);
        return engine.schemaPush({ force: false, schema: { files: [{ path: 's', content }] }, filters });
      };
      const schema = schemaFor(location.provider);
      expect(await push(schema)).toEqual({ executedSteps: 0, unexecutable: [], warnings: [] });
      expect((await push(`${schema}\nmodel Drift {\n id Int @id\n}`)).executedSteps).toBe(1);
    });

    it('refuses a database that a newer release has migrated', async () => {
      const connection = await connect(store.location);
      await connection.script(`INSERT INTO "${MIGRATIONS_TABLE}" VALUES ('29990101000000_future')`);
      await connection.close();
      await expect(migrate(store.location)).rejects.toThrow(/newer Tickscope \(migration 29990101000000_future\)/);
    });

    it('reads a blob whole and as a local file, from another process’s store', async () => {
      const content = Buffer.alloc(9 * 2 ** 20, 'more than one part of a multipart upload');
      await put('a/large', content);
      expect((await buffer(await other.blobs.read('a/large'))).equals(content)).toBe(true);
      const local = await other.blobs.checkOut('a/large');
      expect(readFileSync(local.path).equals(content)).toBe(true);
      local.release();

      await other.blobs.remove('a/large');
      await other.blobs.remove('a/large');
      await until(() => !existsSync(local.path));
      await expect(other.blobs.read('a/large')).rejects.toThrow(MissingBlobError);
      await expect(other.blobs.checkOut('a/large')).rejects.toThrow(MissingBlobError);
      await expect(put('../outside')).rejects.toThrow('not a blob key');
    });

    it('purges a report’s blobs, and the upload with its last report', async () => {
      await Promise.all(['uploads/u', 'reports/a', 'reports/b'].map((key) => put(key)));
      const parts = { create: { start: 0, bytes: 9, contentBlob: 'uploads/u' } };
      const create = ['a', 'b'].map((id, captureIndex) => ({ id, title: id, captureIndex, rawBlob: `reports/${id}` }));
      await store.db.upload.create({ data: { id: 'u', name: 'u', parts, reports: { create } } });
      expect(await purgeReport(store, 'a', { deletedAt: { not: null } })).toBe(false);
      expect(await purgeReport(store, 'a')).toBe(true);
      expect(await keys()).toEqual(['reports/b', 'uploads/u']);
      await purgeReport(store, 'b');
      expect(await keys()).toEqual([]);
      expect([await store.db.upload.count(), await store.db.uploadPart.count()]).toEqual([0, 0]);
    });

    it('marks a report for a file that entered the store just before its needs were recorded', async () => {
      await store.db.upload.create({ data: { id: 'u', name: 'u', reports: { create: { id: 'a', title: 'a' } } } });
      const file = { kind: 'elf', name: 'app', stem: 'app', bytes: 1, source: 'uploaded', storeKey: 'build:ab' };
      await store.db.symbolFile.create({ data: { ...file, id: 'late', contentBlob: 'symbols/late' } });
      const coverage = { busySamples: 1, namedSamples: 0, unverifiedSamples: 0 };
      await recordNaming(store.db, 'a', { needs: [{ key: 'build:ab', path: '/app', isLacking: true }], coverage }, {});
      const changes = async () => (await store.db.reportSymbols.findFirstOrThrow()).changes;
      await afterNaming(store, 'a', await extraSymbolFiles(store, 'a'));
      expect(await changes()).toBe(0);
      await afterNaming(store, 'a', []);
      expect(await changes()).toBe(1);
    });

    it('sweeps only old blobs that it stored and that no row names', async () => {
      const lookalike = 'uploads/37ca293e-c82d-425f-80f2-fe741bc0d0be';
      for (const key of ['uploads/named', 'uploads/stray']) await put(key);
      for (const key of ['notes.txt', lookalike]) await put(key, 'someone else’s', store.blobs.storage);
      const parts = { create: { start: 0, bytes: 1, contentBlob: 'uploads/named' } };
      await store.db.upload.create({ data: { id: 'u', name: 'u', parts } });
      expect(await sweepStrayBlobs(store, new Date(Date.now() - 60_000))).toBe(0);
      expect(await sweepStrayBlobs(store, new Date(Date.now() + 60_000))).toBe(1);
      expect(await keys()).toEqual(['notes.txt', lookalike, 'uploads/named']);
    });

    it('hands out no blob that has changed, and does once it is put right', async () => {
      await put('uploads/u', 'as sent');
      const replace = async (content: string) => {
        await store.blobs.storage.remove('uploads/u');
        await put('uploads/u', content, store.blobs.storage);
      };
      await replace('as');
      await expect(other.blobs.read('uploads/u')).rejects.toThrow(/uploads\/u was damaged.*had 7 bytes, and has 2/);
      await replace('as bent');
      await expect(other.blobs.checkOut('uploads/u')).rejects.toThrow(/uploads\/u was damaged.*SHA-256/);
      await replace('as sent');
      expect(String(await buffer(await other.blobs.read('uploads/u')))).toBe('as sent');
    });

    it('rolls a failed transaction back, and goes on', async () => {
      const twice = store.db.$transaction(async (db) => {
        for (const name of ['first', 'second']) await db.upload.create({ data: { id: 'same', name } });
      });
      await expect(twice).rejects.toMatchObject({ code: 'P2002' });
      await store.db.$transaction((db) => db.upload.create({ data: { id: 'same', name: 'third' } }));
      expect((await other.db.upload.findMany()).map((upload) => upload.name)).toEqual(['third']);
    });

    it('queues a job once, announces it, and leases it to one taker', async () => {
      const announced = vi.fn();
      store.jobs.onAdded(announced);
      expect(await store.jobs.take()).toBeNull();
      for (const subjects of [
        ['a', 'a'],
        ['a', 'b'],
      ])
        await store.jobs.add('ingest', subjects).then(() => sleep(2));
      await until(() => announced.mock.calls.length > 0);
      expect(await other.jobs.count()).toEqual({ waiting: 2, running: 0 });

      const first = await store.jobs.take();
      expect(first).toMatchObject({ kind: 'ingest', subject: 'a' });
      expect(await other.jobs.count()).toEqual({ waiting: 1, running: 1 });
      await store.jobs.finish(first!);
      const second = await other.jobs.take();
      await other.jobs.release(second!);
      expect(await store.jobs.take()).toEqual(second);
    });

    it('takes a new job before a backlog that has waited longer', async () => {
      const backlog = Array.from({ length: 1500 }, (_, at) => `report${at}`);
      for (const taker of [store, other]) await taker.jobs.add(BACKLOG_JOB, backlog);
      expect(await store.jobs.take()).toMatchObject({ kind: BACKLOG_JOB });
      await store.jobs.add('ingest', ['new']);
      expect(await other.jobs.take()).toMatchObject({ kind: 'ingest', subject: 'new' });
      expect(await store.jobs.count()).toEqual({ waiting: 1499, running: 2 });
    });

    it('does not remove an upload that is getting its report', async () => {
      await store.db.upload.create({ data: { id: 'ending', name: 'a.tgz' } });
      let removal: Promise<boolean> | undefined;
      await store.db.$transaction(async (db) => {
        await db.report.create({ data: { id: 'ending', title: 'a.tgz', uploadId: 'ending' } });
        removal = removeUpload(store, 'ending');
        // Long enough for the removal to begin.
        await sleep(300);
      });
      expect(await removal).toBe(false);
    });

    it('takes a hurried job before the rest of the backlog, and only once', async () => {
      await store.jobs.add(BACKLOG_JOB, ['a', 'b']);
      await store.jobs.add(BACKLOG_JOB, ['open']);
      for (const subject of ['open', 'open', 'absent']) await other.jobs.hurry(subject);
      expect(await store.jobs.take()).toMatchObject({ subject: 'open' });
      await other.jobs.hurry('open');
      expect(await store.jobs.count()).toEqual({ waiting: 2, running: 1 });
    });

    it('keeps a job from others while its lease is renewed, and offers it again after', async () => {
      await store.jobs.add('ingest', ['a']);
      const job = await store.jobs.take();
      for (const end = Date.now() + 4000; Date.now() < end; await sleep(200)) {
        await store.jobs.renew(job!);
        expect(await other.jobs.take()).toBeNull();
      }
      expect(await until(() => other.jobs.take())).toEqual(job);
    });
  });
}
