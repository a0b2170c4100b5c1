import type { Page } from '@playwright/test';
import { addUser, PASSWORD, signIn } from '../support/accounts';
import { expect, expectAccessible, hold, test } from './support/test';
import { flameOf, openTab } from './support/views';

const STACKS = 'main;work 7\n';

const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true });
const commentBox = (page: Page) => page.getByRole('textbox', { name: 'Comment', exact: true });

async function openResolve(page: Page) {
  await button(page, /^Status:/).click();
  await page.getByRole('menuitem', { name: 'Resolved' }).click();
}

for (const { name, field, open, isOnReport } of [
  { name: 'the paste dialog', field: 'Text', open: (page: Page) => button(page, 'Paste text').click() },
  { name: 'Resolve', field: 'Resolution', open: openResolve, isOnReport: true },
]) {
  test(`${name} keeps its text through Escape, a click outside, Back and a reload, until Cancel`, async ({
    page,
    server,
  }) => {
    const id = await server.upload(Buffer.from(STACKS), name);
    await page.goto('/trash');
    await page.goto(isOnReport ? `/reports/${id}` : '/');
    const box = page.getByRole('dialog').getByRole('textbox', { name: field }).first();
    await open(page);
    await box.fill('Half a thought');
    for (const leave of [
      () => page.keyboard.press('Escape'),
      () => page.mouse.click(5, 400),
      () => page.goBack().then(() => page.goForward()),
      () => page.reload(),
    ]) {
      await leave();
      await expect(box).toHaveCount(0);
      await open(page);
      await expect(box).toHaveValue('Half a thought');
    }
    await button(page, 'Cancel').click();
    await open(page);
    await expect(box).toHaveValue('');
  });
}

test('a comment outlasts an expired session with its pin, and is not shown to the next user', async ({
  page,
  server,
  owner,
}) => {
  const id = await server.upload(Buffer.from(STACKS), 'interrupted');
  const writer = await addUser(server, 'member', 'writer');
  await signIn(page.context(), server, writer);
  await page.goto(`/reports/${id}/flame`);
  for (const key of ['ArrowUp', 'ArrowUp', 'c']) await flameOf(page).graph.press(key);
  await commentBox(page).fill('This is the loop');
  await button(page, 'Close the discussion').click();
  await openTab(page, 'Overview');

  await writer.json('/api/v1/session', { method: 'DELETE' });
  await page.getByLabel('Email').fill(writer.email);
  await page.getByLabel('Password').fill(PASSWORD);
  await page.keyboard.press('Enter');
  await button(page, /^Discussion\s*draft/).click();
  await expect(commentBox(page)).toHaveValue('This is the loop');
  await expectAccessible(page);
  await button(page, 'Comment').click();
  await expect(page.getByRole('article')).toContainText(/work.*This is the loop/);

  await commentBox(page).fill('Not for others');
  await signIn(page.context(), server, owner);
  await page.reload();
  await button(page, /^Discussion/).click();
  await expect(button(page, 'Account of Owner')).toBeVisible();
  await expect(commentBox(page)).toHaveValue('');
});

test('what is typed while a comment is on its way stays, and a double click sends once', async ({ page, server }) => {
  const id = await server.upload(Buffer.from(STACKS), 'chatty');
  await page.goto(`/reports/${id}`);
  await button(page, 'Discussion').click();
  await commentBox(page).fill('First.');
  const release = await hold(page, `**/reports/${id}/comments`);
  await commentBox(page).press('Control+Enter');
  await commentBox(page).press('Control+Enter');
  await commentBox(page).pressSequentially(' Second.');
  release();
  await expect(commentBox(page)).toHaveValue('Second.');
  await button(page, 'Comment').dblclick();
  await expect(commentBox(page)).toHaveValue('');
  const { comments } = await server.json(`/api/v1/reports/${id}/comments`);
  expect(comments.map(({ body }: any) => body)).toEqual(['First.', 'Second.']);
});

test('pasted text is kept until the server has it, and a double click makes one report', async ({ page, server }) => {
  await page.goto('/');
  await button(page, 'Paste text').dblclick();
  await page.getByRole('textbox', { name: 'Text', exact: true }).fill(STACKS);
  await page.getByRole('textbox', { name: 'Name' }).fill('pasted once');
  await page.route('**/api/v1/uploads', (route) => route.fulfill({ status: 413, json: { detail: 'Not now.' } }), {
    times: 1,
  });
  await button(page, 'Make a report').click();
  await expect(page.getByText('Not now.')).toBeVisible();
  await button(page, /^Dismiss/).click();

  await button(page, 'Paste text').click();
  await button(page, 'Make a report').dblclick();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('pasted once');
  expect((await server.json('/api/v1/reports?q=pasted+once')).total).toBe(1);
  await page.getByRole('link', { name: 'Inbox' }).click();
  await button(page, 'Paste text').click();
  await expect(page.getByRole('textbox', { name: 'Text', exact: true })).toHaveValue('');
});
