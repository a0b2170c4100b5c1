import type { Page } from '@playwright/test';
import { addUser, PASSWORD, signIn, tablesOf } from '../support/accounts';
import { mixedArchive } from '../support/reports';
import { expect, expectAccessible, hold, test } from './support/test';

const STACKS = Buffer.from('main;triage_me 7\n');

/** A page that is still open would get a 401, and its own move to the sign-in page would abort the next `goto`. */
async function dropSession(page: Page) {
  await page.goto('about:blank');
  await page.context().clearCookies();
}

test('the inbox searches and sorts through its address, renames, deletes and restores', async ({ page, server }) => {
  for (const name of ['inbox b', 'inbox a', 'inbox <c>']) await server.upload(STACKS, name);
  const links = page.getByRole('table', { name: 'Reports' }).getByRole('link');
  await page.goto('/');
  await page.getByRole('searchbox', { name: 'Search reports' }).fill('inbox');
  await expect(page).toHaveURL(/q=inbox/);
  await page.getByRole('button', { name: 'Report and top finding' }).click();
  await page.reload();
  await expect(links).toHaveText(['inbox <c>', 'inbox a', 'inbox b']);
  await expectAccessible(page);

  await page.getByRole('button', { name: 'Actions for inbox a' }).click();
  await page.getByRole('menuitem', { name: 'Rename' }).click();
  await page.getByLabel('Title').fill('inbox z');
  await page.keyboard.press('Enter');
  await expect(links).toHaveText(['inbox <c>', 'inbox b', 'inbox z']);

  await page.getByRole('checkbox', { name: 'Select all on this page' }).check();
  await page.getByRole('checkbox', { name: 'Select inbox z' }).uncheck();
  await page.getByRole('button', { name: 'Delete' }).click();
  await expect(links).toHaveText(['inbox z']);
  await page.goto('/trash');
  await page.getByRole('checkbox', { name: 'Select inbox b' }).check();
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Restore' }).click();
  await expect(page.getByText('inbox b')).toHaveCount(0);
  await page.goBack();
  await expect(links).toHaveText(['inbox b', 'inbox z']);
});

test('emptying the trash purges all that it asked about, and not what a colleague deleted meanwhile', async ({
  page,
  server,
}) => {
  await server.json('/api/v1/trash', { method: 'DELETE' });
  const [confirmed, late] = [await server.upload(STACKS, 'confirmed'), await server.upload(STACKS, 'late')];
  await server.json('/api/v1/trash', { json: { ids: [confirmed] } });
  // More than one request can list or purge.
  const db = await tablesOf(server);
  const older = { title: 'older', uploadId: confirmed, status: 'failed', deletedAt: new Date(0) };
  const data = Array.from({ length: 200 }, (_, at) => ({ ...older, id: `older${at}`, captureIndex: at + 1 }));
  await db.report.createMany({ data }).finally(() => db.$disconnect());

  await page.goto('/trash');
  await page.getByRole('button', { name: 'Empty the trash' }).click();
  const dialog = page.getByRole('dialog');
  await expect(dialog).toContainText(/Purge 201 reports\?.*“confirmed”/);
  await server.json('/api/v1/trash', { json: { ids: [late] } });
  await dialog.getByRole('button', { name: 'Purge' }).click();
  await expect(dialog).toHaveCount(0, { timeout: 60_000 });
  expect((await server.json('/api/v1/trash')).reports).toMatchObject([{ id: late }]);
});

test('a colleague’s edit is shown before it can be replaced', async ({ page, server }) => {
  const id = await server.upload(STACKS, 'contested');
  await page.goto(`/reports/${id}`);
  await page.getByRole('button', { name: 'Status: New' }).click();
  await page.getByRole('menuitem', { name: 'Resolved' }).click();
  await page.getByRole('textbox', { name: 'Resolution' }).fill('Mine');
  await server.json(`/api/v1/reports/${id}`, { method: 'PATCH', json: { version: 0, resolution: 'Theirs' } });
  await page.getByRole('button', { name: 'Resolve', exact: true }).click();
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('“Theirs”');
  expect((await server.json(`/api/v1/reports/${id}/triage`)).resolution).toBe('Theirs');
  await page.getByRole('button', { name: 'Resolve', exact: true }).click();
  await expect(page.getByRole('button', { name: 'Status: Resolved' })).toBeVisible();
});

test('resolving does not undo a colleague’s change of status unseen', async ({ page, server }) => {
  const id = await server.upload(STACKS, 'taken up');
  await page.goto(`/reports/${id}`);
  await page.getByRole('button', { name: 'Status: New' }).click();
  await page.getByRole('menuitem', { name: 'Resolved' }).click();
  await server.json(`/api/v1/reports/${id}`, { method: 'PATCH', json: { version: 0, triage: 'needs-symbols' } });
  await page.getByRole('button', { name: 'Resolve', exact: true }).click();
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('set the status to Needs symbols');
  expect((await server.json(`/api/v1/reports/${id}/triage`)).triage).toBe('needs-symbols');
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Resolve', exact: true }).click();
  await expect(page.getByRole('button', { name: 'Status: Resolved' })).toBeVisible();
});

test('one’s own second change is made, though the page has not yet seen the first', async ({ page, server }) => {
  const id = await server.upload(STACKS, 'in a hurry');
  await page.goto(`/reports/${id}`);
  await page.getByRole('button', { name: 'Status: New' }).click();
  const release = await hold(page, `**/reports/${id}/triage`);
  await page.getByRole('menuitem', { name: 'Investigating' }).click();
  await page.getByRole('button', { name: 'Assign' }).click();
  await page.getByRole('menuitem', { name: 'Owner' }).click();
  release();
  await expect(page.getByRole('button', { name: 'Assignee: Owner' })).toBeVisible();
  await expect(page.getByRole('button', { name: 'Status: Investigating' })).toBeVisible();
  await expect(page.getByRole('dialog')).toHaveCount(0);
});

test('the inbox passes over words that it does not know, and filters for a disabled assignee', async ({
  page,
  server,
}) => {
  const [{ id: assigneeId }, id] = [await addUser(server, 'member', 'gone'), await server.upload(STACKS, 'orphaned')];
  await server.json(`/api/v1/reports/${id}`, { method: 'PATCH', json: { version: 0, assigneeId } });
  await server.json(`/api/v1/users/${assigneeId}`, { method: 'PATCH', json: { disabled: true } });
  await page.goto('/?status=bogus&sort=bogus&order=bogus');
  await page.getByRole('combobox', { name: /assignee/i }).selectOption('Gone (disabled)');
  await expect(page.getByRole('table', { name: 'Reports' }).getByRole('link')).toHaveText(['orphaned']);
  await expectAccessible(page);
});

test('lists typed with spaces filter by all their values, also behind a redacted link', async ({ page, reportOf }) => {
  await page.goto(`/reports/${await reportOf(mixedArchive)}/functions`);
  await page.getByRole('button', { name: 'Filter…' }).click();
  await page.getByLabel('Process ids').fill('145, 146');
  await page.getByLabel('Process or thread name').fill('orders, ledger');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('main')).toContainText('1,352');

  await page.getByRole('button', { name: 'Share', exact: true }).click();
  await page.getByRole('checkbox', { name: 'Command lines and user names' }).check();
  await page.getByRole('button', { name: 'Create link' }).click();
  const link = await page.getByRole('textbox', { name: 'Share link' }).inputValue();
  expect(link).not.toMatch(/orders|ledger/);
  expect(new URL(link).searchParams.get('pid')).toBe('145,146');
  await page.goto(link);
  await expect(page.getByRole('main')).toContainText('1,352');
});

test('a link to a report in the trash is not listed as live', async ({ page, server }) => {
  const reportId = await server.upload(STACKS, 'shared and deleted');
  await server.json('/api/v1/share-links', { json: { reportId } });
  await server.json(`/api/v1/reports/${reportId}`, { method: 'DELETE' });
  await page.goto('/settings/links');
  const row = page.getByRole('row').filter({ hasText: 'shared and deleted' });
  await expect(row).toContainText('In the trash');
  await expect(row.getByRole('button')).toHaveText(['Revoke']);
  await expectAccessible(page);
});

test('a changed password does not stay in its field', async ({ page, server }) => {
  await signIn(page.context(), server, await addUser(server, 'member', 'careful'));
  await page.goto('/settings');
  await page.getByLabel('Current password').fill(PASSWORD);
  await page.getByLabel('New password').fill('another long password');
  await page.getByRole('button', { name: 'Change password' }).click();
  await expect(page.getByText('Saved')).toBeVisible();
  for (const label of ['Current password', 'New password']) await expect(page.getByLabel(label)).toHaveValue('');
});

test('the discussion covers no tab at 1280 pixels', async ({ page, reportOf }) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  await page.goto(`/reports/${await reportOf(mixedArchive)}`);
  await page.getByRole('button', { name: 'Discussion' }).click();
  await expectAccessible(page);
  const drawer = (await page.getByRole('complementary', { name: 'Discussion' }).boundingBox())!;
  const tabs = await page.getByRole('navigation', { name: 'Views of the report' }).getByRole('link').all();
  expect(tabs.length).toBeGreaterThan(8);
  for (const tab of tabs) {
    const { x, width } = (await tab.boundingBox())!;
    expect(x + width).toBeLessThanOrEqual(drawer.x);
  }
});

test('an earlier report is found by function, shows its resolution, and is compared and shared', async ({
  page,
  server,
}) => {
  const earlier = await server.upload(Buffer.from('main;seen_twice 9\nmain;cured 1\n'), 'last week');
  await server.json(`/api/v1/reports/${earlier}`, {
    method: 'PATCH',
    json: { version: 0, resolution: 'Raised the pool size' },
  });
  await server.upload(Buffer.from('main;seen_twice 10\n'), 'this week');
  await page.goto('/search');
  await page.getByRole('searchbox').fill('seen_tw');
  await expect(page.getByText('Seen in 2 reports')).toBeVisible();
  await expectAccessible(page);
  await page.getByRole('link', { name: 'this week' }).click();
  await page.getByRole('link', { name: 'Overview' }).click();
  const similar = page.getByRole('region', { name: 'Seen before' });
  await expect(similar).toContainText(/last week.*90% alike.*Raised the pool size/);
  await similar.getByRole('link', { name: 'Compare' }).click();
  await expect(page.getByRole('heading', { name: 'Comparison' })).toBeVisible();

  await page.getByRole('button', { name: 'Share', exact: true }).click();
  await page.getByRole('button', { name: 'Create link' }).click();
  const link = await page.getByRole('textbox', { name: 'Share link' }).inputValue();
  await expectAccessible(page);
  await dropSession(page);
  await page.goto(link);
  await expect(page.getByRole('row').filter({ hasText: 'cured' })).toBeVisible();
});

test('settings and "for me" are accessible', async ({ page }) => {
  for (const path of ['/settings', '/settings/links', '/settings/people', '/settings/retention', '/for-me']) {
    await page.goto(path);
    await expect(page.getByRole('button', { name: 'Account of Owner' })).toBeVisible();
    await expectAccessible(page);
  }
});

test('signing in leads back to the page that was asked for, but never to another site', async ({ page, server }) => {
  const { email } = await addUser(server, 'member', 'returning');
  for (const [asked, reached] of [
    ['/search?q=lock', '/search?q=lock'],
    ['/sign-in?next=//localhost:1/', '/'],
  ]) {
    await dropSession(page);
    await page.goto(asked);
    await page.getByLabel('Email').fill(email);
    await page.getByLabel('Password').fill('not the password');
    await page.keyboard.press('Enter');
    await expect(page.getByText('the password is wrong')).toBeVisible();
    await page.getByLabel('Password').fill(PASSWORD);
    await page.keyboard.press('Enter');
    await expect(page).toHaveURL(reached);
  }
  await page.getByRole('button', { name: 'Account of Returning' }).click();
  await page.getByRole('menuitem', { name: 'Sign out' }).click();
  await expect(page.getByLabel('Email')).toBeVisible();
  await expectAccessible(page);
});

test('a viewer reads comments, whose links and images do nothing by themselves, and is offered no change', async ({
  page,
  server,
}) => {
  const id = await server.upload(STACKS, 'read only');
  const body = `[run](javascript:alert(1)) ![chart](${server.url}/icon.svg) <img src=x onerror=alert(1)>`;
  await server.json(`/api/v1/reports/${id}/comments`, { json: { body } });
  await signIn(page.context(), server, await addUser(server, 'viewer', 'reader'));
  await page.goto(`/reports/${id}`);
  await page.getByRole('button', { name: 'Discussion' }).click();
  const comment = page.getByRole('article');
  await expect(comment).toContainText('run chart <img src=x onerror=alert(1)>');
  await expect(comment.locator('a, img')).toHaveText(['chart']);
  await expect(page.getByRole('button', { name: /^(Share|Rename|Delete|Comment|Assign|Status)/ })).toHaveCount(0);
});
