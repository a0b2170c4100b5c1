import { prismaAdapter } from 'better-auth/adapters/prisma';
import { APIError, getOAuthState } from 'better-auth/api';
import { betterAuth } from 'better-auth/minimal';
import { genericOAuth } from 'better-auth/plugins/generic-oauth';
import { randomBytes } from 'node:crypto';
import type { Logger } from 'pino';
import type { Database } from '@/lib/store/database';
import { takeInvitation } from './account-links';
import { PASSWORD_LENGTH } from './rules';
import { SSO_PROVIDER_ID, type SingleSignOn } from './single-sign-on';
import { DAY_MS } from './time';
import { activeUser, freeHandle } from './users';

const SESSION_DAYS = 14;

interface AuthSettings {
  db: Database;
  provider: 'sqlite' | 'postgresql';
  baseUrl: URL;
  singleSignOn: SingleSignOn | null;
  log: Logger;
}

/** The key that signs cookies is a row, so that it outlives a restart, is in backups, and is the same on every server. */
async function sharedSecret(db: Database): Promise<string> {
  const key = 'auth-secret';
  const create = { key, value: randomBytes(32).toString('base64url') };
  return (await db.teamSetting.upsert({ where: { key }, create, update: { key } })).value;
}

/** The sign-in page has a sentence for each code. */
const turnedAway = (code: string): APIError => new APIError('FORBIDDEN', { code, message: code });

/**
 * better-auth keeps passwords, sessions and the OIDC exchange. Its own HTTP routes are not mounted: ours call it, so
 * that every way in has passed the gate.
 */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- its type is inferred from the options
export async function createAuth({ db, provider, baseUrl, singleSignOn, log }: AuthSettings) {
  // This variable would otherwise win over the option below.
  delete process.env.BETTER_AUTH_TELEMETRY;
  return betterAuth({
    baseURL: baseUrl.origin,
    basePath: '/api/v1/auth',
    secret: await sharedSecret(db),
    database: prismaAdapter(db, { provider }),
    telemetry: { enabled: false },
    // Ours is in sign-in-limit.ts: it also counts by account, and believes no forwarding header by default.
    rateLimit: { enabled: false },
    logger: { level: 'error', log: (_level, message) => log.warn(message) },
    onAPIError: { errorURL: '/sign-in' },
    advanced: { cookiePrefix: 'tickscope', ipAddress: { disableIpTracking: true } },
    session: { expiresIn: (SESSION_DAYS * DAY_MS) / 1000 },
    account: { encryptOAuthTokens: true },
    emailAndPassword: {
      enabled: true,
      disableSignUp: true,
      minPasswordLength: PASSWORD_LENGTH.least,
      maxPasswordLength: PASSWORD_LENGTH.most,
    },
    user: {
      additionalFields: {
        role: { type: 'string', required: false, input: false },
        handle: { type: 'string', required: false, input: false },
      },
    },
    databaseHooks: {
      user: {
        create: {
          // Only single sign-on creates users through better-auth.
          async before(user) {
            // Holding an invitation's link is proof enough. Without one, the provider must vouch for the address.
            const linkHash = (await getOAuthState())?.invitationHash as string | undefined;
            const invitation = linkHash || user.emailVerified ? await takeInvitation(db, user.email, linkHash) : null;
            if (linkHash && !invitation) throw turnedAway('unfit_invitation');
            const role = invitation?.role ?? singleSignOn?.defaultRole;
            if (!role) throw turnedAway('not_invited');
            const handle = await freeHandle(db, user.email);
            return { data: { ...user, name: user.name || handle, image: null, role, handle } };
          },
        },
      },
      session: {
        create: {
          async before({ userId }) {
            if (await activeUser(db, userId)) return;
            throw turnedAway('account_disabled');
          },
        },
      },
    },
    plugins: singleSignOn ? [oidcPlugin(singleSignOn)] : [],
  });
}

export type Auth = Awaited<ReturnType<typeof createAuth>>;

function oidcPlugin({ issuer, clientId, clientSecret }: SingleSignOn): ReturnType<typeof genericOAuth> {
  return genericOAuth({
    config: [
      {
        providerId: SSO_PROVIDER_ID,
        discoveryUrl: `${issuer}/.well-known/openid-configuration`,
        clientId,
        clientSecret,
        authentication: clientSecret ? 'basic' : undefined,
        scopes: ['openid', 'email', 'profile'],
        pkce: true,
        requireIdTokenVerification: true,
        disableProviderLogout: true,
      },
    ],
  });
}
