import type { Access, Caller, TeamUser } from '@/lib/team/access';
import { userOfApiToken } from '@/lib/team/api-tokens';
import { Refusal } from '@/lib/team/refusal';
import { TOKEN_PREFIXES } from '@/lib/team/secrets';
import { openShareLink } from '@/lib/team/share-links';
import { openUploadLink } from '@/lib/team/upload-links';
import { activeUser } from '@/lib/team/users';
import type { Services } from './services';
import { sharedReads } from './shared-reads';

/** All that a request can prove about who sent it. */
export interface Credentials {
  authorization: string | undefined;
  cookie: string | undefined;
  /** The `:token` of the path. */
  pathToken: string | undefined;
}

const accounts = sharedReads<TeamUser | null>();

export async function identifyCaller(services: Services, access: Access, credentials: Credentials): Promise<Caller> {
  const { db } = services.store;
  const { pathToken = '' } = credentials;
  if (access === 'share') {
    return { kind: 'share', link: await openShareLink(db, pathToken, () => accountOf(services, credentials)) };
  }
  if (access === 'upload-link') return { kind: 'upload-link', link: await openUploadLink(db, pathToken) };

  const bearer = bearerOf(credentials);
  if (access === 'uploader' && bearer?.startsWith(TOKEN_PREFIXES.upload)) {
    return { kind: 'upload-link', link: await openUploadLink(db, bearer) };
  }
  const user = await accountOf(services, credentials);
  if (user) return { kind: 'user', user };
  if (bearer && access !== 'public') throw new Refusal(401, 'The API token is not valid. It may have been revoked.');
  return { kind: 'anonymous' };
}

function bearerOf({ authorization }: Credentials): string | undefined {
  return /^Bearer +(\S+)/i.exec(authorization ?? '')?.[1];
}

/** The account is read afresh each time, so that a change of role or a revocation holds from the next request. */
function accountOf(services: Services, credentials: Credentials): Promise<TeamUser | null> {
  return accounts([credentials.authorization, credentials.cookie], () => readAccount(services, credentials));
}

async function readAccount({ store, team }: Services, credentials: Credentials): Promise<TeamUser | null> {
  const bearer = bearerOf(credentials);
  if (bearer) return userOfApiToken(store.db, bearer);
  if (!credentials.cookie) return null;
  const headers = new Headers({ cookie: credentials.cookie });
  const session = await team.auth.api.getSession({ headers, query: { disableRefresh: true } });
  return session && activeUser(store.db, session.user.id);
}
