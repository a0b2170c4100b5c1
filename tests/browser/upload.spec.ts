import type { Page } from '@playwright/test';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setUpOwner, signIn } from '../support/accounts';
import { tarOf } from '../support/linuxki';
import { mixedArchive } from '../support/reports';
import { startServer, temporaryFolder } from '../support/server';
import { expect, expectAccessible, test } from './support/test';

const STACKS = 'main;work 30\nmain;rest 12\n';
const file = (name: string, content: string | Buffer) => ({ name, mimeType: '', buffer: Buffer.from(content) });

async function openedReport(page: Page) {
  await page.waitForURL(/\/reports\/\w+/);
  return `/api/v1/reports/${/reports\/(\w+)/.exec(page.url())![1]}`;
}

test('an empty install shows how to collect a trace, and opens each sample in one click', async ({ page }) => {
  const empty = await startServer();
  try {
    await signIn(page.context(), empty, await setUpOwner(empty));
    await page.goto(empty.url);
    await expect(page.getByText('runki -d 20')).toBeVisible();
    await expectAccessible(page);
    const downloading = page.waitForEvent('download');
    await page.getByRole('link', { name: 'Download the script' }).click();
    expect((await downloading).suggestedFilename()).toBe('tickscope-collect.sh');
    await page.getByRole('button', { name: 'Open the busy host' }).click();
    await openedReport(page);
    await expect(page.getByRole('main')).toContainText('shop1');

    await page.goto(empty.url);
    await page.getByRole('button', { name: 'Samples' }).click();
    await page.getByRole('menuitem', { name: 'Open the slow host' }).click();
    await openedReport(page);
    await expect(page.getByRole('main')).toContainText('pay1');
  } finally {
    await page.goto('about:blank');
    await empty.stop();
  }
});

test('a folder becomes one report, and keeps its paths', async ({ page, server }) => {
  const folder = join(temporaryFolder(), 'case 7');
  mkdirSync(join(folder, 'notes'), { recursive: true });
  writeFileSync(join(folder, 'cpu.folded'), STACKS);
  writeFileSync(join(folder, 'notes/größe.txt'), 'It began at nine.\n');
  await page.goto('/');
  await page.getByLabel('Trace folder').setInputFiles(folder);
  const report = await openedReport(page);
  rmSync(join(folder, '..'), { recursive: true });
  expect((await server.json(report)).upload.name).toBe('case 7.tar');
  expect((await server.json(`${report}/export`)).samples).toBe(42);
  expect((await server.json(`${report}/files`)).files).toEqual([{ path: 'notes/größe.txt', bytes: 18 }]);
});

test('a file dropped anywhere on the page, and pasted text, become reports', async ({ page, server }) => {
  const ready = async () => {
    await page.goto('/');
    await expect(page.getByText('Drop a trace here')).toBeVisible();
  };
  await ready();
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], 'dropped.txt'));
    return transfer;
  }, STACKS);
  await page.dispatchEvent('h1', 'dragenter', { dataTransfer });
  await expect(page.getByText('Drop to upload')).toBeVisible();
  await page.dispatchEvent('h1', 'drop', { dataTransfer });
  expect((await server.json(await openedReport(page))).title).toBe('dropped.txt');

  await ready();
  await page.evaluate((text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', text);
    document.body.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
  }, STACKS);
  await expect(page.getByRole('textbox', { name: 'Text', exact: true })).toHaveValue(STACKS);
  await page.getByRole('button', { name: 'Make a report' }).click();
  expect((await server.json(`${await openedReport(page)}/export`)).samples).toBe(42);
});

test('files that are dropped together are titled after the trace among them', async ({ page }) => {
  await page.goto('/');
  await page.getByLabel('Trace files').setInputFiles([file('a note.txt', 'Slow.\n'), file('cpu.folded', STACKS)]);
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('cpu.folded');
});

test('a failed upload’s page has the note, the resolution and the cause, and no retry that cannot help', async ({
  page,
  server,
}) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  const archive = readFileSync(mixedArchive);
  for (const body of [archive, archive.subarray(0, 3000)]) {
    const { id } = await server.json('/api/v1/reports?name=noted.tgz&note=Slow+since+nine', { body });
    await server.settled(id);
    const json = { version: 0, triage: 'resolved', resolution: 'Asked for it again' };
    await server.json(`/api/v1/reports/${id}`, { method: 'PATCH', json });
    await page.goto(`/reports/${id}`);
    await expectAccessible(page);
    for (const text of ['Slow since nine', 'Asked for it again']) await expect(page.getByText(text)).toBeInViewport();
  }
  await expect(page.getByRole('main').getByRole('alert')).toContainText(/could be made\s*noted.tgz breaks off/);
  await expect(page.getByRole('button', { name: 'Try again' })).toHaveCount(0);
});

test('a file that holds no trace says so, and its name stays text', async ({ page }) => {
  await page.goto('/');
  await page.getByLabel('Trace files').setInputFiles(file('<img src=x>.tgz', ''));
  const uploads = page.getByRole('list', { name: 'Uploads' });
  await expect(uploads.getByRole('alert')).toContainText('<img src=x>.tgz is an empty file.');
  await expect(uploads.getByRole('button', { name: /again|retry/i })).toHaveCount(0);
  await expectAccessible(page);
  await uploads.getByRole('button', { name: /^Dismiss/ }).click();
  await expect(uploads).toHaveCount(0);
});

test('an upload that a reload broke off goes on from where it was', async ({ page, server }) => {
  const folder = temporaryFolder();
  const path = join(folder, 'large.tar');
  writeFileSync(path, tarOf({ 'cpu.folded': STACKS, 'filler.bin': Buffer.alloc(65 * 2 ** 20, 1) }));
  const offsets: string[] = [];
  page.on('request', (request) => request.method() === 'PATCH' && offsets.push(request.headers()['upload-offset']));
  page.on('dialog', (dialog) => dialog.accept());
  await page.goto('/');
  // The second request of the upload is never sent.
  await page.evaluate(() => {
    const { send } = XMLHttpRequest.prototype;
    XMLHttpRequest.prototype.send = function (body) {
      if (!(body instanceof Blob) || body.size === 2 ** 26) send.call(this, body);
      else document.title = 'held';
    };
  });
  await page.getByLabel('Trace files').setInputFiles(path);
  await expect(page).toHaveTitle('held');
  await expect(page.getByText('Uploading: 64 MiB of 65 MiB')).toBeVisible();

  await page.reload();
  await page.getByLabel('Trace files').setInputFiles(path);
  expect((await server.json(`${await openedReport(page)}/export`)).samples).toBe(42);
  expect(offsets).toEqual(['0', String(2 ** 26)]);
  rmSync(folder, { recursive: true });
});
