import { APIError, isAPIError } from 'better-auth/api';
import { z } from 'zod';
import type { TeamUser } from '@/lib/team/access';
import { describeAccountLink, redeemAccountLink } from '@/lib/team/account-links';
import { clientAddress } from '@/lib/team/client-address';
import { countUnread } from '@/lib/team/notifications';
import { passwordHashOf, replacePassword } from '@/lib/team/passwords';
import { Refusal } from '@/lib/team/refusal';
import { LONGEST, PASSWORD_LENGTH } from '@/lib/team/rules';
import { hashToken } from '@/lib/team/secrets';
import { countGuess, forgiveGuess } from '@/lib/team/sign-in-limit';
import { SSO_PROVIDER_ID } from '@/lib/team/single-sign-on';
import { isSetUp } from '@/lib/team/users';
import type { AppContext, Route } from '../../route';
import { dbOf, email, filled, param, readBody, text, userOf } from './request';

export interface SessionInfo {
  user: TeamUser | null;
  /** Mentions and assignments that the user has not seen. */
  unread: number;
  isSetUp: boolean;
  /** What to call the provider, where there is one. */
  singleSignOn: string | null;
}

const { least, most } = PASSWORD_LENGTH;
const newPassword = z
  .string()
  .min(least, `must be at least ${least} characters`)
  .max(most, `must be at most ${most} characters`);

function passCookies(c: AppContext, headers: Headers): void {
  for (const cookie of headers.getSetCookie()) c.header('Set-Cookie', cookie, { append: true });
}

/** Only the cookie, so that no forwarding header sways better-auth. */
function cookiesOf(c: AppContext): Headers {
  return new Headers({ cookie: c.req.header('cookie') ?? '' });
}

/** better-auth said no, as opposed to failing. */
function isTurnedAway(error: unknown): error is APIError {
  return isAPIError(error) && error.statusCode < 500;
}

async function startSession(c: AppContext, body: { email: string; password: string }): Promise<void> {
  const { store, team } = c.var.services;
  const hashBefore = await passwordHashOf(store, body.email);
  const { headers } = await team.auth.api.signInEmail({ body, returnHeaders: true });
  // Testing a password is slow. A new one that was set meanwhile has ended all sessions but this.
  if ((await passwordHashOf(store, body.email)) !== hashBefore) throw new APIError('UNAUTHORIZED');
  passCookies(c, headers);
}

/** better-auth's own would overwrite a password that is reset while it tests the old one. */
async function changePassword(c: AppContext, current: string, wanted: string): Promise<void> {
  const { store, team } = c.var.services;
  const { password } = await team.auth.$context;
  const user = userOf(c);
  const hash = await passwordHashOf(store, user.email);
  const isRight = hash !== null && (await password.verify({ hash, password: current }));
  if (!isRight || !(await replacePassword(store, user.id, hash, await password.hash(wanted)))) {
    throw new APIError('UNAUTHORIZED');
  }
  await startSession(c, { email: user.email, password: wanted });
}

/** Runs something that tests a password, within the limit on guesses. */
async function guess(c: AppContext, account: string, wrong: Refusal, attempt: () => Promise<void>): Promise<void> {
  const peer = c.env.incoming.socket.remoteAddress ?? '';
  const address = clientAddress(peer, c.req.header('x-forwarded-for'), c.var.services.team.trustedProxies);
  const waitSeconds = await countGuess(dbOf(c), account, address);
  if (waitSeconds > 0) {
    c.env.outgoing.setHeader('Retry-After', waitSeconds);
    throw new Refusal(429, `Too many attempts. Try again in ${Math.ceil(waitSeconds / 60)} min.`);
  }
  try {
    await attempt();
  } catch (error) {
    if (!isTurnedAway(error)) throw error;
    throw error.body?.code === 'account_disabled' ? new Refusal(403, 'This account is disabled. Ask an admin.') : wrong;
  }
  await forgiveGuess(dbOf(c), account, address);
}

export const signInRoutes: Route[] = [
  {
    method: 'GET',
    path: '/api/v1/session',
    access: 'public',
    async handle(c) {
      const { caller, services } = c.var;
      const user = caller.kind === 'user' ? caller.user : null;
      // Every page asks this, which is what keeps a session in use from expiring.
      if (user)
        passCookies(
          c,
          (await services.team.auth.api.getSession({ headers: cookiesOf(c), returnHeaders: true })).headers,
        );
      return c.json({
        user,
        unread: user ? await countUnread(dbOf(c), user.id) : 0,
        isSetUp: await isSetUp(dbOf(c)),
        singleSignOn: services.team.singleSignOn?.name ?? null,
      } satisfies SessionInfo);
    },
  },
  {
    method: 'POST',
    path: '/api/v1/session',
    access: 'public',
    async handle(c) {
      const body = await readBody(c, z.object({ email, password: z.string().max(1024) }));
      await guess(c, body.email, new Refusal(401, 'The email address or the password is wrong.'), () =>
        startSession(c, body),
      );
      return c.body(null, 204);
    },
  },
  {
    method: 'DELETE',
    path: '/api/v1/session',
    access: 'public',
    async handle(c) {
      passCookies(
        c,
        (await c.var.services.team.auth.api.signOut({ headers: cookiesOf(c), returnHeaders: true })).headers,
      );
      return c.body(null, 204);
    },
  },
  {
    method: 'POST',
    path: '/api/v1/account/password',
    access: 'viewer',
    async handle(c) {
      const body = await readBody(c, z.object({ currentPassword: z.string().max(1024), newPassword }));
      await guess(c, userOf(c).email, new Refusal(403, 'The current password is wrong.'), () =>
        changePassword(c, body.currentPassword, body.newPassword),
      );
      return c.body(null, 204);
    },
  },
  {
    method: 'GET',
    path: '/api/v1/join/:token',
    access: 'public',
    handle: async (c) => c.json(await describeAccountLink(dbOf(c), param(c, 'token'))),
  },
  {
    method: 'POST',
    path: '/api/v1/join/:token',
    access: 'public',
    async handle(c) {
      const form = z.object({ name: filled(LONGEST.name).optional(), email: email.optional(), password: newPassword });
      const { password, ...account } = await readBody(c, form);
      const hashPassword = async (): Promise<string> =>
        (await c.var.services.team.auth.$context).password.hash(password);
      const address = await redeemAccountLink(c.var.services.store, param(c, 'token'), { ...account, hashPassword });
      await startSession(c, { email: address, password }).catch((error: unknown) => {
        if (!isTurnedAway(error)) throw error;
        throw new Refusal(409, 'The account was disabled or given another password just now. Ask an admin.');
      });
      return c.body(null, 204);
    },
  },
  {
    method: 'POST',
    path: '/api/v1/auth/single-sign-on',
    access: 'public',
    async handle(c) {
      const { auth, singleSignOn } = c.var.services.team;
      if (!singleSignOn) throw new Refusal(404, 'Single sign-on is not set up.');
      const page = text(LONGEST.view).regex(/^\/(?![/\\])[^\s\\]*$/, 'must be a path on this server');
      const form = z.object({ next: page.default('/'), invitation: text(200).optional() });
      const { next, invitation } = await readBody(c, form);
      const additionalData = { invitationHash: invitation && hashToken(invitation) };
      const body = { provider: SSO_PROVIDER_ID, callbackURL: next, errorCallbackURL: '/sign-in', additionalData };
      const { headers, response } = await auth.api
        .signInSocial({ body, returnHeaders: true })
        .catch((error: unknown) => {
          throw isAPIError(error) ? new Refusal(409, `${singleSignOn.issuer} did not answer. Try again later.`) : error;
        });
      passCookies(c, headers);
      return c.json({ url: response.url });
    },
  },
  {
    method: 'GET',
    path: `/api/v1/auth/callback/${SSO_PROVIDER_ID}`,
    access: 'public',
    handle(c) {
      const { auth, baseUrl } = c.var.services.team;
      const { pathname, search } = new URL(c.req.url);
      return auth.handler(new Request(baseUrl.origin + pathname + search, { headers: cookiesOf(c) }));
    },
  },
];
