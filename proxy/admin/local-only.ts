import { BlockList, isIPv6 } from '../transport/addresses.ts';
import type { Request, RequestHandler } from 'express';

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** With any port, since a port-forward chooses its own. */
const LOCAL_HOST = /^(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?$/i;

/** A browser names no Origin for an image, a script or a frame, but it says whether another site asks. A link may. */
function isEmbedded({ headers }: Request): boolean {
  const isOtherSite = ['cross-site', 'same-site'].includes(headers['sec-fetch-site'] ?? '');
  return isOtherSite && headers['sec-fetch-dest'] !== 'document';
}

function objection(request: Request): string | undefined {
  const { host = '', origin } = request.headers;
  if (!LOCAL_HOST.test(host)) return 'this port answers only to the Host localhost, 127.0.0.1 or [::1]';
  const isForeign = (origin !== undefined && origin !== `http://${host}`) || isEmbedded(request);
  return isForeign ? 'this port answers no page of another Origin' : undefined;
}

/**
 * Loopback keeps other machines out, but not a site that is open in a browser here: it can post to the port, or point
 * its own name at 127.0.0.1 and read the answers. On another address, we cannot know which names are the port's own.
 */
export function refuseForeign(boundTo: string): RequestHandler {
  const isLocal = LOOPBACK.check(boundTo, isIPv6(boundTo) ? 'ipv6' : 'ipv4');
  return (request, response, next) => {
    const error = isLocal && objection(request);
    if (error) response.status(403).json({ error });
    else next();
  };
}
