import type { RedactionPolicy } from './redactions';

/** From least to most trusted; each role may do all that the one before it may. */
export const ROLES = ['viewer', 'member', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/**
 * Who may call a route or open a page.
 * - A role: an account with that role or a higher one.
 * - `uploader`: a member, or whoever sends an upload link's token as a bearer token.
 * - `share`, `upload-link`: whoever has the link whose token is in the path. An account gives nothing more.
 */
export type Access = 'public' | Role | 'uploader' | 'share' | 'upload-link';

export interface TeamUser {
  id: string;
  name: string;
  email: string;
  handle: string;
  role: Role;
}

/** What a share link opens. */
export interface ShareGrant {
  id: string;
  reportId: string;
  /** The "before" side, when the link is to a comparison. */
  baselineId: string | null;
  redactions: RedactionPolicy;
  expiresAt: Date | null;
}

export interface UploadGrant {
  id: string;
  label: string;
  creatorId: string;
  remainingBytes: number;
  expiresAt: Date;
}

export type Caller =
  | { kind: 'anonymous' }
  | { kind: 'user'; user: TeamUser }
  | { kind: 'share'; link: ShareGrant }
  | { kind: 'upload-link'; link: UploadGrant };

export function hasRole(user: Pick<TeamUser, 'role'>, role: Role): boolean {
  return ROLES.indexOf(user.role) >= ROLES.indexOf(role);
}

export function permits(access: Access, caller: Caller): boolean {
  switch (access) {
    case 'public':
      return true;
    case 'viewer':
    case 'member':
    case 'admin':
      return caller.kind === 'user' && hasRole(caller.user, access);
    case 'uploader':
      return caller.kind === 'upload-link' || permits('member', caller);
    case 'share':
    case 'upload-link':
      return caller.kind === access;
    default:
      return false;
  }
}
