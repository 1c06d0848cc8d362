// Chooses a proxy by kubectl's rules. undici's EnvHttpProxyAgent would proxy loopback, and knows no address ranges,
// which is how a cluster's NO_PROXY usually covers its API server.
import { BlockList, isIP } from 'node:net';

const NEVER_PROXIED = 'localhost,127.0.0.0/8,::1';

export function proxyFromEnvironment(server: string, env: NodeJS.ProcessEnv): string | undefined {
  const read = (name: string): string | undefined => env[name] || env[name.toLowerCase()] || undefined;
  const { protocol, hostname, port } = new URL(server);
  const [variable, defaultPort] = protocol === 'https:' ? ['HTTPS_PROXY', '443'] : ['HTTP_PROXY', '80'];
  const exempt = `${NEVER_PROXIED},${read('NO_PROXY') ?? ''}`.toLowerCase().split(',');
  const host = hostname.replace(/^\[|\]$/g, '');
  return exempt.some((entry) => covers(entry.trim(), host, port || defaultPort)) ? undefined : read(variable);
}

/** The URL as undici takes it. The error does not quote it, because it may hold a password. */
export function proxyAddress(text: string): string {
  const url = text.includes('://') ? text.replace(/^socks5h:/, 'socks5:') : `http://${text}`;
  if (/^(https?|socks5?):/i.test(url) && URL.canParse(url)) return url;
  throw new Error('the proxy in proxy-url, HTTPS_PROXY or HTTP_PROXY is not an http, https or socks5 URL');
}

function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, name = entry, onlyPort] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (!name || (onlyPort && onlyPort !== port)) return false;
  if (isIP(host)) return isInRange(host, name);
  return name === host || host.endsWith(name.replace(/^(\*?\.)?/, '.'));
}

/** @param range in CIDR notation, or one address */
function isInRange(address: string, range: string): boolean {
  const [family, width] = isIP(address) === 6 ? (['ipv6', 128] as const) : (['ipv4', 32] as const);
  const [, network = '', bits = width] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  if (isIP(network) !== isIP(address) || Number(bits) > width) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(address, family);
}
