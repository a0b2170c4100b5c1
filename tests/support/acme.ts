import { readFileSync } from 'node:fs';
import { fixture } from './shared';

// Symbol files for the sample capture. `billing` ran stripped, and is the leaf of 107 of its 3,190 busy samples.

export const BILLING_BUILD_ID = 'b4f30e16aa9e0742845e7688bebed774f38be2c5';

export const acme = (name: string) => readFileSync(fixture(`acme/${name}`));

/** What the gathering script would say of `billing` on the sample's host. */
export const billingManifest = (buildId = BILLING_BUILD_ID) =>
  `# tickscope-manifest 1\nhost\tshop1\nfile\tfe:00\t534\t${buildId}\t-\t-\t-\t/opt/acme/billing\n`;
