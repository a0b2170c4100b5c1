import { expect, test } from 'vitest';
import { clientAddress, parseTrustedProxies } from './client-address';

const proxies = parseTrustedProxies('127.0.0.1, 10.0.0.0/8');

test.each([
  ['192.0.2.1', '198.51.100.1', '192.0.2.1'],
  ['127.0.0.1', undefined, '127.0.0.1'],
  ['127.0.0.1', '198.51.100.1', '198.51.100.1'],
  ['::ffff:127.0.0.1', '203.0.113.9, 198.51.100.1, 10.1.2.3', '198.51.100.1'],
  ['127.0.0.1', '198.51.100.1, unknown', '127.0.0.1'],
  ['::ffff:192.0.2.1', undefined, '192.0.2.1'],
  ['2001:db8::1', undefined, '2001:db8:0:0::/64'],
  ['127.0.0.1', '2001:0DB8:0:0:aaaa:b:c:d', '2001:db8:0:0::/64'],
  ['::1', undefined, '0:0:0:0::/64'],
])('from %s with X-Forwarded-For %s, the client is %s', (peer, forwardedFor, client) => {
  expect(clientAddress(peer, forwardedFor, proxies)).toBe(client);
});

test.each(['proxy.example', '10.0.0.0/33', '10.0.0.0/'])('%s is refused as a trusted proxy', (setting) => {
  expect(() => parseTrustedProxies(setting)).toThrow(`TICKSCOPE_TRUSTED_PROXIES has "${setting}"`);
});
