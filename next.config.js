process.env.NEXT_TELEMETRY_DISABLED = '1';

/** @type {import('next').NextConfig} */
export default {
  // The address that `npm run dev` prints. Next allows hot reload only from localhost otherwise.
  allowedDevOrigins: ['127.0.0.1'],
  agentRules: false,
  poweredByHeader: false,
  devIndicators: false,
  // `npm run typecheck` checks types; doing it here too would double the time to a first page.
  typescript: { ignoreBuildErrors: true },
  images: { unoptimized: true },
  // Browsers ask for the icon again on every change of the address, which is every change of the filter.
  headers: () => [{ source: '/icon.svg', headers: [{ key: 'Cache-Control', value: 'public, max-age=86400' }] }],
  turbopack: { root: import.meta.dirname },
  experimental: { agentUpgrade: false, cpus: 1 },
};
