import { serviceOf } from '../../snapshot/shares.ts';
import type { BackendCluster, Route } from '../../snapshot/types.ts';
import type { Headers } from '../http/exchange.ts';
import { headerValue } from '../http/headers.ts';
import { HostMap } from '../routing/hostnames.ts';
import type { Request } from '../routing/request.ts';
import { SessionConfig } from './session-config.ts';
import { looksLikeTokens } from './token.ts';

const MAX_WITHDRAWN = 64;
const NONE: readonly SessionConfig[] = [];

function isApplicationValue(value: string | undefined): boolean {
  return value !== undefined && value !== '' && !looksLikeTokens(value);
}

function counting(services: Map<string, number>, service: string): true | undefined {
  return services.has(service) || undefined;
}

/** Which Services have sessions under which hostnames. That decides the name of each Service's cookie. */
export class SessionDirectory {
  readonly #configs = new Map<string, SessionConfig>();
  /** By cookie name, the Services that want it, in order of precedence. */
  readonly #claims = new Map<string, SessionConfig[]>();
  /** By header name, how many Services keep their sessions in it. */
  readonly #headerNames = new Map<string, number>();
  /** How many backendRefs lead to each Service, by the hostnames of their routes. */
  readonly #routed = new HostMap<Map<string, number>>();
  /** The latest Services to lose a hostname. Clients may still hold their cookies. */
  readonly #withdrawn = new Map<string, SessionConfig>();
  /** By Service, its cookie name if an application was seen to set it. This guards clients with requests in parallel. */
  readonly #setByApplication = new Map<string, string>();

  configOf(service: string): SessionConfig | undefined {
    return this.#configs.get(service);
  }

  isSessionHeader(name: string): boolean {
    return this.#headerNames.has(name);
  }

  /** `cluster` is any port of the Service, since all have the same policy; `undefined` when it has none left. */
  setService(service: string, cluster: BackendCluster | undefined): void {
    const previous = this.#configs.get(service);
    this.#configs.delete(service);
    if (previous?.carrier.isCookie === false) this.#countHeaderNames(previous, -1);
    if (previous?.carrier.isCookie) {
      const rest = this.#claims.get(previous.name)!.filter((config) => config !== previous);
      if (rest.length > 0) this.#claims.set(previous.name, rest);
      else this.#claims.delete(previous.name);
    }
    if (!cluster?.session_persistence || !cluster.sessionTerms) return void this.#setByApplication.delete(service);
    const config = new SessionConfig(service, cluster.session_persistence, cluster.sessionTerms);
    this.#configs.set(service, config);
    if (!config.carrier.isCookie) return this.#countHeaderNames(config, 1);
    const claims = this.#claims.get(config.name) ?? [];
    claims.splice(claims.findLastIndex(({ rank }) => rank <= config.rank) + 1, 0, config);
    this.#claims.set(config.name, claims);
  }

  /** Call it before the Services of the same delta are removed, while their session configs are still known. */
  replaceRoute(previous: Route | undefined, next: Route | undefined): void {
    if (next) this.#count(next, 1);
    if (previous) this.#count(previous, -1);
  }

  /** The name under which this client gets its token. Once that is the suffixed name, it stays so. */
  nameForClient(config: SessionConfig, request: Request): string {
    const isSuffixed =
      config.carrier.read(request, config.suffixedName).length > 0 || this.isNameTaken(config, request);
    return isSuffixed ? config.suffixedName : this.nameFor(config, request.host);
  }

  nameFor(config: SessionConfig, host: string): string {
    if (!config.carrier.isCookie) return config.name;
    for (const claim of this.#claims.get(config.name) ?? []) {
      // The config of a request in flight may have been replaced since.
      if (claim.service === config.service) break;
      if (this.#collide(config, claim, host)) return config.suffixedName;
    }
    return config.name;
  }

  /** Whether an application has a cookie under the Service's plain name, as far as can be told. */
  isNameTaken(config: SessionConfig, request: Request): boolean {
    if (!config.hasChosenName || !config.carrier.isCookie) return false;
    return this.isSetByApplication(config) || config.carrier.read(request, config.name).some(isApplicationValue);
  }

  isSetByApplication({ service, name, carrier }: SessionConfig): boolean {
    return carrier.isCookie && this.#setByApplication.get(service) === name;
  }

  /**
   * Returns the Services whose plain name a response sets or expires. Any backend under the host can overwrite a cookie;
   * a header matters only to `answering`, the Service that the response is from.
   */
  noteApplicationNames(headers: Headers, host: string, answering: SessionConfig | undefined): readonly SessionConfig[] {
    let displaced = NONE;
    if (answering?.carrier.isCookie === false && isApplicationValue(headerValue(headers, answering.name))) {
      displaced = [answering];
    }
    if (this.#claims.size === 0) return displaced;
    for (let i = 0; i < headers.length; i += 2) {
      if (headers[i] !== 'set-cookie') continue;
      for (const config of this.#claims.get(headers[i + 1]!.split('=', 1)[0]!.trim()) ?? NONE) {
        const sharesDomain = config.domain !== undefined && `.${host}`.endsWith(`.${config.domain}`);
        if (!sharesDomain && !this.#isRouted(config.service, host)) continue;
        this.#setByApplication.set(config.service, config.name);
        displaced = [...displaced, config];
      }
    }
    return displaced;
  }

  /** The other Services under this host that may once have written the plain name. */
  rivalsOf(config: SessionConfig, host: string): SessionConfig[] {
    return (this.#claims.get(config.name) ?? []).filter(
      (claim) => claim.service !== config.service && this.#collide(config, claim, host),
    );
  }

  /** Services that no route under this host leads to any more. A domain's cookie may still serve another host. */
  withdrawnFrom(host: string): SessionConfig[] {
    return [...this.#withdrawn.values()].filter(
      ({ service, domain }) => !this.#isRouted(service, host) && !(domain && this.#configs.has(service)),
    );
  }

  #collide({ domain }: SessionConfig, other: SessionConfig, host: string): boolean {
    return (domain !== undefined && domain === other.domain) || this.#isRouted(other.service, host);
  }

  #isRouted(service: string, host: string): boolean {
    return this.#routed.search(host, counting, service) ?? false;
  }

  #count({ attachments, rules }: Route, step: number): void {
    const clusters = rules.flatMap(({ backends }) => backends.flatMap(({ cluster }) => cluster ?? []));
    for (const hostname of attachments.flatMap(({ hostnames }) => hostnames)) {
      const services = this.#routed.get(hostname) ?? new Map<string, number>();
      for (const service of clusters.map(serviceOf)) {
        const count = (services.get(service) ?? 0) + step;
        if (count > 0) services.set(service, count);
        else if (services.delete(service)) this.#withdraw(service);
      }
      this.#routed.set(hostname, services.size > 0 ? services : undefined);
    }
  }

  #countHeaderNames({ names }: SessionConfig, step: number): void {
    for (const name of names) {
      const count = (this.#headerNames.get(name) ?? 0) + step;
      if (count > 0) this.#headerNames.set(name, count);
      else this.#headerNames.delete(name);
    }
  }

  #withdraw(service: string): void {
    const config = this.#configs.get(service);
    if (!config) return;
    this.#withdrawn.delete(service);
    this.#withdrawn.set(service, config);
    if (this.#withdrawn.size > MAX_WITHDRAWN) this.#withdrawn.delete(this.#withdrawn.keys().next().value!);
  }
}
