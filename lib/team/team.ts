import type { BlockList } from 'node:net';
import type { Logger } from 'pino';
import type { Store } from '@/lib/store/store';
import { createSetupLink, SERVER_URL_KEY } from './account-links';
import { createAuth, type Auth } from './auth';
import { parseTrustedProxies } from './client-address';
import { readSingleSignOn, type SingleSignOn } from './single-sign-on';
import { MINUTE_MS } from './time';
import { applyRetention } from './trash';
import { ensureOwner } from './users';

const HOUSEKEEPING_MS = 60 * MINUTE_MS;

export interface Team {
  auth: Auth;
  /** The address that browsers use, where the operator has set it. */
  publicUrl: URL | null;
  /** That, or else where the server listens. */
  baseUrl: URL;
  trustedProxies: BlockList;
  singleSignOn: SingleSignOn | null;
  /** A new one-time link that sets up the owner, or null when that has been done. */
  setupLink(): Promise<string | null>;
  stop(): Promise<void>;
}

interface TeamSettings {
  store: Store;
  publicUrl: URL | null;
  localUrl: URL | string;
  log: Logger;
}

export async function startTeam({ store, publicUrl, localUrl, log }: TeamSettings): Promise<Team> {
  const { db } = store;
  const baseUrl = publicUrl ?? new URL(localUrl);
  const trustedProxies = parseTrustedProxies(process.env.TICKSCOPE_TRUSTED_PROXIES);
  const singleSignOn = readSingleSignOn(process.env);
  await ensureOwner(db);
  // For the links that the command line prints.
  const address = { key: SERVER_URL_KEY, value: baseUrl.origin };
  await db.teamSetting.upsert({ where: { key: address.key }, create: address, update: address });
  const auth = await createAuth({ db, provider: store.location.provider, baseUrl, singleSignOn, log });

  const keepHouse = (): Promise<void> => tidy(store).catch((err: unknown) => log.error({ err }, 'housekeeping failed'));
  let housekeeping = keepHouse();
  const timer = setInterval(() => (housekeeping = housekeeping.then(keepHouse)), HOUSEKEEPING_MS).unref();

  return {
    auth,
    publicUrl,
    baseUrl,
    trustedProxies,
    singleSignOn,
    async setupLink() {
      const link = await createSetupLink(db);
      return link && baseUrl.origin + link.path;
    },
    async stop() {
      clearInterval(timer);
      await housekeeping;
    },
  };
}

async function tidy(store: Store): Promise<void> {
  const { db } = store;
  const expired = { expiresAt: { lt: new Date() } };
  await db.session.deleteMany({ where: expired });
  await db.verification.deleteMany({ where: expired });
  await db.accountLink.deleteMany({ where: expired });
  await db.shareLink.deleteMany({ where: { ...expired, isPreview: true } });
  await applyRetention(store);
}
