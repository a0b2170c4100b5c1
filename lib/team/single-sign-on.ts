import { UsageError } from '@/lib/base/errors';
import type { Role } from './access';

export const SSO_PROVIDER_ID = 'oidc';

export interface SingleSignOn {
  issuer: string;
  clientId: string;
  clientSecret: string | undefined;
  /** What the sign-in button calls the provider. */
  name: string;
  /** For people whom the provider knows and nobody invited. Null turns them away. */
  defaultRole: Role | null;
}

export function readSingleSignOn(env: NodeJS.ProcessEnv): SingleSignOn | null {
  const { TICKSCOPE_OIDC_ISSUER: issuer, TICKSCOPE_OIDC_CLIENT_ID: clientId, TICKSCOPE_OIDC_ROLE: role } = env;
  if (!issuer && !clientId) return null;
  if (!issuer || !clientId) {
    throw new UsageError('Single sign-on needs both TICKSCOPE_OIDC_ISSUER and TICKSCOPE_OIDC_CLIENT_ID.');
  }
  if (!/^https?:\/\//.test(issuer) || !URL.canParse(issuer)) {
    throw new UsageError(`TICKSCOPE_OIDC_ISSUER is "${issuer}", but must be the provider's URL.`);
  }
  if (role && role !== 'viewer' && role !== 'member') {
    throw new UsageError(`TICKSCOPE_OIDC_ROLE is "${role}", but must be viewer or member.`);
  }
  return {
    issuer: issuer.replace(/(?<!\/)\/+$/, ''),
    clientId,
    clientSecret: env.TICKSCOPE_OIDC_CLIENT_SECRET || undefined,
    name: env.TICKSCOPE_OIDC_NAME || 'single sign-on',
    defaultRole: (role as Role | undefined) || null,
  };
}
