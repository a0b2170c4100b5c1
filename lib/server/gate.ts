import { randomBytes } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { MiddlewareHandler } from 'hono';
import { permits, type Access, type Caller } from '@/lib/team/access';
import { Refusal } from '@/lib/team/refusal';
import { identifyCaller } from './caller';
import { pageRuleFor } from './page-rules';
import { HOT_RELOAD } from './pages';
import { refusalPage } from './refusal-page';
import type { AppEnv } from './route';
import type { Services } from './services';

const READING_METHODS = ['GET', 'HEAD'];
/** Nothing from the API may run as a page, whatever a user's file holds. Inline styles are for SVG exports. */
const API_POLICY = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox";

/** The one place that decides whether a request may go on. Every API route and every page comes through it. */
async function admit(
  services: Services,
  incoming: IncomingMessage,
  access: Access,
  pathToken?: string,
): Promise<Caller> {
  if (isCrossSite(incoming, services.team.publicUrl)) throw new Refusal(403, 'Requests from other sites are refused.');
  const { authorization, cookie } = incoming.headers;
  const caller = await identifyCaller(services, access, { authorization, cookie, pathToken });
  if (permits(access, caller)) return caller;
  if (caller.kind !== 'user') throw new Refusal(401, 'Sign in, or send an API token as "Authorization: Bearer TOKEN".');
  const needed = access === 'admin' ? 'an admin' : 'a member';
  throw new Refusal(403, `Only ${needed} may do this, and you are a ${caller.user.role}.`);
}

/** Another site may link to us, and nothing else. Scripts send neither header, and borrow no browser's cookies. */
function isCrossSite({ method = '', headers }: IncomingMessage, publicUrl: URL | null): boolean {
  const reads = READING_METHODS.includes(method);
  const site = headers['sec-fetch-site'];
  if (site) return site !== 'same-origin' && site !== 'none' && !(reads && headers['sec-fetch-mode'] === 'navigate');
  // Browsers send Sec-Fetch-Site only over HTTPS and to localhost.
  const { origin } = headers;
  if (!origin || origin === publicUrl?.origin) return false;
  return !URL.canParse(origin) || new URL(origin).host !== headers.host;
}

function commonHeaders({ team }: Services): Record<string, string> {
  return {
    'X-Content-Type-Options': 'nosniff',
    // A link's address is its key.
    'Referrer-Policy': 'same-origin',
    'X-Robots-Tag': 'noindex, nofollow',
    'Cross-Origin-Opener-Policy': 'same-origin',
    'Cross-Origin-Resource-Policy': 'same-origin',
    ...(team.publicUrl?.protocol === 'https:' && { 'Strict-Transport-Security': 'max-age=15552000' }),
  };
}

/** Goes before the handler of each API route. */
export function gate(access: Access): MiddlewareHandler<AppEnv> {
  return async (c, next) => {
    const admitCaller = async (): Promise<void> => {
      c.set('caller', await admit(c.var.services, c.env.incoming, access, c.req.param('token')));
    };
    await admitCaller();
    // An upload that began in time may end after its link has expired.
    c.set('admitAgain', c.var.caller.kind === 'user' ? admitCaller : async () => {});
    await next();
  };
}

/** For every answer of the API. These are defaults: a header that the route sets replaces the one here. */
export const securityHeaders: MiddlewareHandler<AppEnv> = async (c, next) => {
  const headers = {
    ...commonHeaders(c.var.services),
    'Content-Security-Policy': API_POLICY,
    'Cache-Control': 'no-store',
  };
  for (const [name, value] of Object.entries(headers)) c.env.outgoing.setHeader(name, value);
  await next();
};

function pagePolicy(access: Access | undefined): string {
  return [
    "default-src 'self'",
    `script-src 'nonce-${randomBytes(16).toString('base64')}' 'strict-dynamic'${HOT_RELOAD ? " 'unsafe-eval'" : ''}`,
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data: blob:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    // The share dialog previews a link in a frame.
    `frame-ancestors ${access === 'share' ? "'self'" : "'none'"}`,
  ].join('; ');
}

/** Goes before Next. False means that the request was refused, and has been answered. */
export async function admitPage(
  services: Services,
  incoming: IncomingMessage,
  outgoing: ServerResponse,
): Promise<boolean> {
  // Next's own requests for source maps and updates.
  if (HOT_RELOAD && /^\/(_next\/|__nextjs)/.test(incoming.url ?? '')) return true;
  // Less what Next's router adds when it fetches a page, which must not be part of where sign-in leads back to.
  const url = (incoming.url ?? '/').replace(/[?&]_rsc=[^&]*$/, '');
  const rule = READING_METHODS.includes(incoming.method ?? '') ? pageRuleFor(url.split('?')[0]) : null;
  const policy = pagePolicy(rule?.access);
  for (const [name, value] of Object.entries(commonHeaders(services))) outgoing.setHeader(name, value);
  outgoing.setHeader('Content-Security-Policy', policy);
  // Next takes the nonce for its scripts from the request.
  incoming.headers['content-security-policy'] = policy;

  try {
    if (!rule) throw new Refusal(404, 'There is no page at this address.');
    if (rule.access !== 'public') await admit(services, incoming, rule.access, rule.token);
    return true;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    outgoing.setHeader('Cache-Control', 'no-store');
    if (error.status === 401) {
      outgoing
        .writeHead(303, { Location: url === '/' ? '/sign-in' : `/sign-in?next=${encodeURIComponent(url)}` })
        .end();
    } else {
      outgoing.writeHead(error.status, { 'Content-Type': 'text/html; charset=utf-8' }).end(refusalPage(error));
    }
    return false;
  }
}
