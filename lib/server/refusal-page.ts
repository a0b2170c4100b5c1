import { html } from 'hono/html';
import type { Refusal } from '@/lib/team/refusal';

/** What the gate sends in place of a page. It stands alone, as the request never reaches Next. */
export function refusalPage({ status, message }: Refusal): string {
  const heading = status === 403 ? 'Not allowed' : status === 410 ? 'No longer available' : 'Not found';
  return String(
    html`<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8" />
          <meta name="viewport" content="width=device-width, initial-scale=1" />
          <meta name="color-scheme" content="light dark" />
          <link rel="icon" href="/icon.svg" />
          <title>${heading} · Tickscope</title>
        </head>
        <body style="margin: 0; font: 14px/1.5 system-ui, sans-serif">
          <main style="max-width: 26rem; margin: 22vh auto 0; padding: 0 1rem; text-align: center">
            <img src="/icon.svg" alt="" width="36" height="36" />
            <h1 style="font-size: 20px; margin: 12px 0 4px">${heading}</h1>
            <p style="margin: 0 0 16px">${message}</p>
            <a href="/">Go to Tickscope</a>
          </main>
        </body>
      </html>`,
  );
}
