// Generated from crds/backendlbpolicy.yaml by `npm run generate`. Do not edit.

/**
 * BackendLBPolicy says how a Service's traffic is spread over its pods, kept sticky and capped. Each Service gets one policy, whole: the oldest valid one that sets a feature.
 */
export interface BackendLBPolicy {
  /**
   * Always `gateway.networking.k8s.io/v1alpha2`.
   */
  apiVersion?: string;
  /**
   * Always `BackendLBPolicy`.
   */
  kind?: string;
  spec: BackendLBPolicySpec;
  status?: BackendLBPolicyStatus;
}
/**
 * The Services to act on, and three optional features. An omitted feature keeps the gateway's default.
 */
export interface BackendLBPolicySpec {
  /**
   * Services in the policy's namespace. Each gets the policy on its own, with its own cookie and its own limit. They need not exist yet.
   *
   * @minItems 1
   * @maxItems 16
   */
  targetRefs: {
    /**
     * The target's API group. A Service's is empty.
     */
    group?: string;
    /**
     * Always `Service`.
     */
    kind: string;
    /**
     * The Service's name.
     */
    name: string;
  }[];
  /**
   * Keeps each client on one pod, by a signed cookie. A session outranks route weights and the load-balancing strategy. `{}` turns it on with the defaults.
   */
  session_persistence?: {
    /**
     * The cookie's name. By default it is `plimsoll-` and a stable digest of the Service's name. Where Services under one hostname share a name, all but the first add a suffix to it.
     */
    sessionName?: string;
    /**
     * How the session travels. The default is `Cookie`.
     */
    type?: 'Cookie';
    /**
     * The longest life of a session, however busy, such as `30m` or `1h30m`. By default there is no limit.
     */
    absoluteTimeout?: string;
    /**
     * A session ends after this long without a request, such as `10m`: never earlier, and at most a tenth later. By default there is no limit.
     */
    idleTimeout?: string;
    /**
     * The cookie's attributes.
     */
    cookie?: {
      /**
       * `Session`, the default, lets the browser drop the cookie when it closes. `Permanent` sets `Max-Age` to what is left of `absoluteTimeout`, which it requires.
       */
      lifetimeType?: 'Session' | 'Permanent';
    };
    /**
     * Another spelling of `cookie`, as in Gateway API 1.1 and 1.2. Use only one of the two.
     */
    cookieConfig?: {
      /**
       * `Session`, the default, lets the browser drop the cookie when it closes. `Permanent` sets `Max-Age` to what is left of `absoluteTimeout`, which it requires.
       */
      lifetimeType?: 'Session' | 'Permanent';
    };
  };
  /**
   * Another spelling of `session_persistence`, as in Gateway API 1.1 and 1.2. Use only one of the two.
   */
  sessionPersistence?: {
    /**
     * The cookie's name. By default it is `plimsoll-` and a stable digest of the Service's name. Where Services under one hostname share a name, all but the first add a suffix to it.
     */
    sessionName?: string;
    /**
     * How the session travels. The default is `Cookie`.
     */
    type?: 'Cookie';
    /**
     * The longest life of a session, however busy, such as `30m` or `1h30m`. By default there is no limit.
     */
    absoluteTimeout?: string;
    /**
     * A session ends after this long without a request, such as `10m`: never earlier, and at most a tenth later. By default there is no limit.
     */
    idleTimeout?: string;
    /**
     * The cookie's attributes.
     */
    cookie?: {
      /**
       * `Session`, the default, lets the browser drop the cookie when it closes. `Permanent` sets `Max-Age` to what is left of `absoluteTimeout`, which it requires.
       */
      lifetimeType?: 'Session' | 'Permanent';
    };
    /**
     * Another spelling of `cookie`, as in Gateway API 1.1 and 1.2. Use only one of the two.
     */
    cookieConfig?: {
      /**
       * `Session`, the default, lets the browser drop the cookie when it closes. `Permanent` sets `Max-Age` to what is left of `absoluteTimeout`, which it requires.
       */
      lifetimeType?: 'Session' | 'Permanent';
    };
  };
  /**
   * How a pod is chosen for a request that has no session.
   */
  loadBalancing?: {
    /**
     * `RoundRobin`, the default, takes pods in turn. `ConsistentHash` sends equal keys to the same pod, and ignores route weights other than 0. `LeastRequest` takes the pod with the fewest requests in flight. `Random` takes any.
     */
    type?: 'RoundRobin' | 'ConsistentHash' | 'LeastRequest' | 'Random';
    /**
     * What to hash. Required by `ConsistentHash`, and ignored by the other strategies.
     */
    consistentHash?: {
      /**
       * `SourceIP` is the client's address. `Header` is the value of `headerName`, or the empty string without one. `Hostname` is the request's host, in lower case and without its port.
       */
      keyType?: 'SourceIP' | 'Header' | 'Hostname';
      /**
       * The header to hash, in any letter case. Required when `keyType` is `Header`.
       */
      headerName?: string;
    };
  };
  /**
   * Caps the load on each Service. A request over the cap gets 503 at once, and is not queued.
   */
  circuitBreaker?: {
    /**
     * The most requests that one proxy replica has in flight to the Service, over all its ports and routes. If omitted or 0, the gateway-wide default applies, which is no limit unless configured.
     */
    maxInflightRequests?: number;
  };
}
/**
 * What became of the policy. Plimsoll writes it.
 */
export interface BackendLBPolicyStatus {
  /**
   * The targets' names, for `kubectl get`.
   */
  targets?: string;
  /**
   * The load-balancing strategy, for `kubectl get`.
   */
  strategy?: string;
  /**
   * Always four. `Accepted`: the policy is valid and in force on at least one Service. `Conflicted`: another policy won one of its Services. `Invalid`: it breaks a rule, and has no effect. `TargetNotFound`: one of its Services does not exist.
   *
   * @maxItems 8
   */
  conditions?: {
    /**
     * What the condition is about.
     */
    type: string;
    /**
     * Whether it holds.
     */
    status: 'True' | 'False' | 'Unknown';
    /**
     * Why, in one word.
     */
    reason: string;
    /**
     * Why, for people.
     */
    message: string;
    /**
     * The `metadata.generation` that was judged.
     */
    observedGeneration?: number;
    /**
     * When `status` last changed.
     */
    lastTransitionTime: string;
  }[];
  /**
   * The outcome for each target, in Gateway API's policy format.
   *
   * @maxItems 16
   */
  ancestors?: {
    /**
     * The target.
     */
    ancestorRef: {
      /**
       * Its API group.
       */
      group?: string;
      /**
       * Its kind.
       */
      kind?: string;
      /**
       * Its namespace.
       */
      namespace?: string;
      /**
       * Its name.
       */
      name: string;
      /**
       * A part of it. Plimsoll sets none.
       */
      sectionName?: string;
      /**
       * A port of it. Plimsoll sets none.
       */
      port?: number;
    };
    /**
     * The controller that wrote this entry.
     */
    controllerName: string;
    /**
     * Whether the policy is in force on this target.
     *
     * @maxItems 8
     */
    conditions: {
      /**
       * What the condition is about.
       */
      type: string;
      /**
       * Whether it holds.
       */
      status: 'True' | 'False' | 'Unknown';
      /**
       * Why, in one word.
       */
      reason: string;
      /**
       * Why, for people.
       */
      message: string;
      /**
       * The `metadata.generation` that was judged.
       */
      observedGeneration?: number;
      /**
       * When `status` last changed.
       */
      lastTransitionTime: string;
    }[];
  }[];
}
