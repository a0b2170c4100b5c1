import { test, type Browser, type Page, type Route } from '@playwright/test';
import { PASSWORD, setupLinkOf } from '../support/accounts';
import { customerTrace, HOST, JIT_MAP, SECRETS } from '../support/customer-trace';
import { startServer, type TestServer } from '../support/server';
import { expect, expectAccessible, settled, watchErrors } from './support/test';

let server: TestServer;
const errors: string[] = [];

test.beforeAll(async () => void (server = await startServer({ token: null })));
test.afterAll(() => server.stop());

/** Someone with a browser of their own, who has been sent a link. */
async function open(browser: Browser, link: string) {
  const page = await (await browser.newContext()).newPage();
  watchErrors(page, errors);
  await page.goto(link);
  return page;
}

const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true });

async function choose(page: Page, menu: string | RegExp, item: string) {
  await button(page, menu).click();
  await page.getByRole('menuitem', { name: item }).click();
}

async function createAccount(page: Page, name: string) {
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Email').fill(`${name.toLowerCase()}@example.test`);
  await page.getByLabel('Password').fill(PASSWORD);
  await button(page, 'Create account').click();
  await expect(page.getByRole('heading', { name: 'Inbox' })).toBeVisible();
}

async function takeLink(page: Page, name: string) {
  const link = await page.getByRole('textbox', { name }).inputValue();
  await page.keyboard.press('Escape');
  return link;
}

test('set up, invite, a customer’s upload, assign, comment, attach symbols, share redacted, open signed out, revoke', async ({
  browser,
}) => {
  test.slow();
  const owner = await open(browser, await setupLinkOf(server));
  await test.step('set up', async () => {
    await expectAccessible(owner);
    await createAccount(owner, 'Owner');
  });

  const member = await test.step('invite', async () => {
    await choose(owner, 'Account of Owner', 'Settings');
    await owner.getByRole('link', { name: 'People' }).click();
    await button(owner, 'Invite').click();
    await button(owner, 'Create invitation').click();
    const page = await open(browser, await takeLink(owner, 'Invitation link'));
    await expect(page.getByText('invited as a member')).toBeVisible();
    await createAccount(page, 'Member');
    return page;
  });

  await test.step('a customer’s upload', async () => {
    await owner.getByRole('link', { name: 'Inbox' }).click();
    await button(owner, 'New upload link').click();
    await owner.getByLabel('Who is it for?').fill('Ticket 12');
    await button(owner, 'Create link').click();
    const customer = await open(browser, await takeLink(owner, 'Upload link'));
    await customer.getByLabel('Note').fill('Slow since the upgrade');
    const { name, bytes } = customerTrace({ withJitMap: false });
    await customer.getByLabel('Trace files').setInputFiles({ name, buffer: bytes, mimeType: 'application/gzip' });
    await expect(customer.getByText('Received')).toBeVisible();
    await expectAccessible(customer);
    await customer.goto(server.url);
    await expect(customer.getByRole('heading', { name: 'Sign in' })).toBeVisible();
    await customer.close();
  });

  await test.step('assign', async () => {
    await owner.reload();
    const row = owner.getByRole('row').filter({ hasText: HOST });
    await expect(row).toContainText('30.0%');
    await row.getByRole('checkbox').check();
    await choose(owner, 'Assign', 'Member');
    await expect(row).toContainText('Member');
    await choose(owner, 'Set status', 'Needs symbols');
    await expect(row).toContainText('Needs symbols');

    await member.getByRole('link', { name: 'For me' }).click();
    await member.getByRole('listitem').filter({ hasText: 'Owner assigned you' }).getByRole('link').click();
    await expect(member.getByText('Slow since the upgrade')).toBeVisible();
  });

  const discussion = member.getByRole('complementary', { name: 'Discussion' });
  const tab = (name: string) =>
    member.getByRole('navigation', { name: 'Views of the report' }).getByRole('link', { name });
  async function pressInFlameGraph(...keys: string[]) {
    await tab('Flame graph').click();
    const graph = member.getByRole('application', { name: /flame graph/i });
    for (const key of keys) await graph.press(key);
  }

  await test.step('comment', async () => {
    await pressInFlameGraph('ArrowUp', 'c');
    await discussion
      .getByLabel('Comment', { exact: true })
      .pressSequentially('**Most** of it is <script>here</script>, @ow');
    await button(member, '@owner').click();
    await button(member, 'Comment').click();
    await expect(discussion.getByRole('article')).toContainText('Most of it is <script>here</script>, @owner');
    await expect(button(member, '1 comment on UNKNOWN')).toBeVisible();
    await expectAccessible(member);
    await button(member, 'Close the discussion').click();
  });

  await test.step('attach symbols', async () => {
    await tab('Resolution').click();
    await member
      .getByLabel('Symbol files')
      .setInputFiles({ name: JIT_MAP.name, buffer: Buffer.from(JIT_MAP.text), mimeType: 'text/plain' });
    await expect(member.getByRole('list', { name: 'Attachments' })).toContainText(JIT_MAP.name);
    await tab('Functions').click();
    await expect(button(member, '1 comment on settle_bonus').first()).toBeVisible();

    // The graph that was seen before has the old names, and must not come back while the new one is on its way.
    const held = new Promise<Route>((resolve) => void member.route(/\/views\/flame(\?|$)/, resolve, { times: 1 }));
    await tab('Flame graph').click();
    const request = await held;
    await expect(tab('Flame graph')).toHaveAttribute('aria-current', 'page');
    await expect(member.getByRole('application', { name: /flame graph/i })).toHaveCount(0);
    await request.continue();

    await owner.getByRole('link', { name: 'For me' }).click();
    await owner.getByRole('listitem').filter({ hasText: 'Member mentioned you' }).getByRole('link').click();
    await expect(owner.getByRole('article')).toContainText(/settle_bonus.*Written about\s*UNKNOWN/);
  });

  const link = await test.step('share redacted', async () => {
    await pressInFlameGraph('ArrowUp', 'ArrowUp', 'Enter');
    await expect(member.getByRole('navigation', { name: /^Zoom of/ })).toContainText('settle_bonus');

    await button(member, 'Share').click();
    const preview = member.frameLocator('iframe').locator('main');
    await expect(preview).toContainText(HOST);
    const redactions = member.getByRole('group', { name: 'Hide', exact: true }).getByRole('checkbox');
    for (const checkbox of await redactions.all()) await checkbox.check();
    await expect(preview).toContainText(/function-\w+/);
    await button(member, 'Create link').click();
    return member.getByRole('textbox', { name: 'Share link' }).inputValue();
  });

  const outsider = await open(browser, link);
  await test.step('open signed out', async () => {
    await expect(outsider.getByRole('navigation', { name: /^Zoom of/ })).toContainText(
      /all.*function-\w+.*function-\w+/,
    );
    await expectAccessible(outsider);
    await expect(button(outsider, /Discussion|Share|Rename/)).toHaveCount(0);
    const tabs = outsider.getByRole('navigation', { name: 'Views of the report' }).getByRole('link');
    await expect(tabs.filter({ hasText: 'Files' })).toHaveCount(0);
    for (const sharedTab of await tabs.all()) {
      await sharedTab.click();
      await settled(outsider);
      await expect(outsider.getByText('This could not be loaded')).toHaveCount(0);
      const shown = outsider.url() + (await outsider.content());
      expect([...Object.values(SECRETS).flat(), 'Slow since'].filter((secret) => shown.includes(secret))).toEqual([]);
    }
  });

  await test.step('revoke', async () => {
    const row = member.getByRole('table', { name: 'Share links' }).getByRole('row').last();
    await expect(row).toContainText('just now', { timeout: 40_000 });
    await row.getByRole('button', { name: 'Revoke' }).click();
    await member.getByRole('dialog', { name: 'Revoke the link?' }).getByRole('button', { name: 'Revoke' }).click();
    await expect(row).toContainText('Revoked');
    await expect(member.getByRole('dialog').getByRole('button', { name: /^Copy/ })).toHaveCount(0);
    await outsider.reload();
    await expect(outsider.getByText('This link has been revoked.')).toBeVisible();
  });

  expect(errors).toEqual([]);
  for (const page of [owner, member, outsider]) await page.close();
});
