import { createHash, randomBytes } from 'node:crypto';

/** Prefixes tell the kinds of token apart, also for secret scanners. */
export const TOKEN_PREFIXES = { api: 'tsk_', upload: 'tsu_', share: 'tss_', account: 'tsa_' } as const;

/** 192 random bits. */
export function newToken(kind: keyof typeof TOKEN_PREFIXES): string {
  return TOKEN_PREFIXES[kind] + randomBytes(24).toString('base64url');
}

/** A fast hash is enough: unlike a password, a token cannot be guessed. */
export function hashToken(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

/** A request's path as it may be logged. */
export function withoutSecrets(path: string): string {
  return path.replace(/(ts[kusa]_)[\w-]{8,}/g, '$1…');
}
