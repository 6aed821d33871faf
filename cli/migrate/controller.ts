// The controller's ConfigMap: defaults for every Ingress, and settings for the Gateway.
import { UnreadableInput } from '../finding.ts';
import type { Manifest } from '../manifests/manifest.ts';
import { rowOf } from './annotations/table.ts';
import type { Context } from './context.ts';
import { problemsWith } from './output.ts';
import type { Entry } from './report.ts';
import { booleanOf, listOf, type Setting } from './source.ts';

export interface Controller {
  /** By the annotation that each stands in for. Those that none does are under `configmap/`. */
  readonly defaults: ReadonlyMap<string, Setting>;
  /** What `dataplane.config` needs. */
  readonly config?: object;
}

type Settings = ReadonlyMap<string, Setting>;

const NAME = /^(.*-)?((ingress-nginx|nginx-ingress)(-.*)?-controller|nginx-configuration|nginx-load-balancer-conf)$/;
const CLIENT_KEYS = ['use-forwarded-headers', 'enable-real-ip', 'use-proxy-protocol'];
const DEFAULTS =
  /^((white|deny)list-source-range|proxy-(body-size|read-timeout|next-upstream(-tries)?)|(force-)?ssl-redirect|load-balance)$/;
const OWN_KEYS = /^(hsts(-.*)?|http-redirect-code|proxy-set-headers|add-headers)$/;
const GUARDS =
  /^(block-|global-auth-snippet|global-auth-request-redirect|(main|http|server|location|modsecurity)-snippet$|enable-(modsecurity|owasp)|plugins$)/;
const TUNING =
  /^(allow-(snippet|cross)|annotation|strict-validate|worker-|max-worker|(upstream-)?keep-?alive|server-(tokens|name-hash)|(client-header|large-client)-|.*-hash-|compute-full|reuse-port|use-http2|ssl-session|ssl-buffer|error-log-level|enable-underscores|global-allowed-response)/;

function isControllers(manifest: Manifest): manifest is Manifest<'ConfigMap'> {
  if (manifest.kind !== 'ConfigMap') return false;
  const { name, labels = {} } = manifest.object.metadata;
  const isLabelled = labels['app.kubernetes.io/name'] === 'ingress-nginx';
  return NAME.test(name) || name === 'ingress-nginx' || (isLabelled && name.endsWith('-controller'));
}

/** `undefined`: ingress-nginx takes the client's address from a peer, and this cannot be carried. */
function trustOf({ options }: Context, settings: Settings): object | undefined {
  const wanted = CLIENT_KEYS.filter((key) => booleanOf(settings.get(key)?.value));
  const mark = (...verdict: Parameters<Entry['mark']>): void => {
    for (const key of [...wanted, 'proxy-real-ip-cidr']) settings.get(key)?.entry.mark(...verdict);
  };
  if (wanted.length === 0) return {};
  const trusted_proxies = listOf(settings.get('proxy-real-ip-cidr')?.value);
  const config = { trusted_proxies, ...(wanted.includes('use-proxy-protocol') && { proxy_protocol: true }) };
  const isForwardedFor = /^x-forwarded-for$/i.test(settings.get('forwarded-for-header')?.value ?? 'x-forwarded-for');
  const isKnown = trusted_proxies.length > 0 && !problemsWith('GatewayParameters', { config });
  const values = JSON.stringify({ dataplane: { config: isKnown ? config : { ...config, trusted_proxies: ['CIDR'] } } });
  if (!isKnown)
    mark('lost', `List your load balancer's CIDRs in proxy-real-ip-cidr, or set the Helm values ${values}.`);
  else if (options.gateway) mark('lost', `Set the Helm values ${values}.`);
  else mark('carried', `It is in the Gateway's parameters. As Helm values: ${values}.`);
  if (isForwardedFor) settings.get('forwarded-for-header')?.entry.mark('carried', 'It is the header that is read.');
  return isKnown && isForwardedFor ? config : undefined;
}

/** Returns the name under which Ingresses read it, if they do. */
function judge(key: string, { value, entry }: Setting): string | undefined {
  const isOff = /^(false|off|)$/.test(value);
  const row = rowOf(key);
  if (DEFAULTS.test(key) || OWN_KEYS.test(key) || /^global-auth-(url|method|signin|response-headers)/.test(key)) {
    entry.mark('carried', 'It applies to each Ingress that does not say otherwise.');
    if (value === '') return undefined;
    return DEFAULTS.test(key) ? key : `configmap/${key}`;
  }
  if (GUARDS.test(key) && !isOff) {
    entry.mark('closes', 'It may guard every backend. Move its work elsewhere, and remove it from the input.');
    return `configmap/closed`;
  }
  if (entry.verdict) return undefined;
  if (row && !row.isRead && !isOff) entry.mark(row.verdict, row.text);
  else if (TUNING.test(key)) entry.mark('differs', 'It tunes nginx, and is dropped.');
  else if (isOff || key === 'proxy-real-ip-cidr') entry.mark('differs', 'It turns nothing on, and is dropped.');
  else entry.mark('lost', 'It has no counterpart here; see whether a setting of dataplane.config does what you need.');
  return undefined;
}

/** Throws `UnreadableInput` if the files have the ConfigMaps of two controllers. */
export function readController(context: Context): Controller {
  const [manifest, second] = [...context.manifests.values()].filter(isControllers);
  const defaults = new Map<string, Setting>();
  if (!manifest) {
    context.report.note(
      "The controller's ConfigMap is not in these files, so any guard or default in it is not carried.",
    );
    return { defaults };
  }
  const subject = { title: manifest.title, locate: manifest.locate };
  if (second) {
    const message = `${second.title} and ${subject.title} are of two controllers; give only this class's`;
    throw new UnreadableInput([{ severity: 'error', place: second.locate([]), message }]);
  }
  const settings = new Map(
    Object.entries(manifest.object.data ?? {}).map(([key, value]) => [
      key,
      { value: value.trim(), entry: context.report.entry(subject, ['data', key], key) },
    ]),
  );
  const config = trustOf(context, settings);
  for (const [key, setting] of settings) {
    const name = judge(key, setting);
    if (name) defaults.set(name, setting);
  }
  if (!config) {
    const key = CLIENT_KEYS.find((name) => booleanOf(settings.get(name)?.value))!;
    defaults.set('configmap/unknown-client', settings.get(key)!);
  }
  return { defaults, config: config && Object.keys(config).length > 0 ? config : undefined };
}
