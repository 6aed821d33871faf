// Generated from crds/gatewayparameters.yaml by `npm run generate`. Do not edit.

/**
 * Overrides the release's `dataplane` values for each Gateway of this namespace that names it in `spec.infrastructure.parametersRef`.
 */
export interface GatewayParameters {
  apiVersion?: string;
  kind?: string;
  status?: GatewayParametersStatus;
  spec: GatewayParametersSpec;
}
/**
 * The state of the parameters. Plimsoll writes it.
 */
export interface GatewayParametersStatus {
  /**
   * Always two. `Accepted`: the parameters are valid. `ResolvedRefs` is true, since they refer to nothing. Whether they could be applied is in each Gateway's `Programmed`.
   *
   * @maxItems 8
   */
  conditions?: {
    /**
     * What the condition is about.
     */
    type: string;
    /**
     * Whether the condition is true.
     */
    status: 'True' | 'False' | 'Unknown';
    /**
     * The reason, as one CamelCase word.
     */
    reason: string;
    /**
     * A human-readable explanation.
     */
    message: string;
    /**
     * The `metadata.generation` that this condition is based on.
     */
    observedGeneration?: number;
    /**
     * When `status` last changed.
     */
    lastTransitionTime: string;
  }[];
}
/**
 * Merged into the release's values as Helm merges a values file: maps key by key, while a list or a single value replaces the release's, and `null` removes it.
 */
export interface GatewayParametersSpec {
  /**
   * The number of proxies. Not enforced under an autoscaler, or when `null`.
   */
  replicas?: number | null;
  /**
   * A HorizontalPodAutoscaler for the proxies.
   */
  autoscaling?: {
    /**
     * Whether there is one. The other fields apply only then.
     */
    enabled?: boolean;
    /**
     * The fewest proxies.
     */
    minReplicas?: number;
    /**
     * The most proxies.
     */
    maxReplicas?: number;
    /**
     * The CPU use to aim for, as a percentage of the CPU request.
     */
    targetCPUUtilizationPercentage?: number;
  };
  /**
   * A PodDisruptionBudget for the proxies.
   */
  podDisruptionBudget?: {
    /**
     * Whether there is one.
     */
    enabled?: boolean;
    /**
     * How many proxies may be evicted at once, as a number or a percentage such as `25%`.
     */
    maxUnavailable?: number | string;
  };
  /**
   * The Service in front of the proxies. Its ports are the Gateway's listeners'.
   */
  service?: {
    /**
     * As in a Service.
     */
    type?: 'LoadBalancer' | 'NodePort' | 'ClusterIP';
    /**
     * `Local` keeps the client's address. Not used with `ClusterIP`.
     */
    externalTrafficPolicy?: 'Local' | 'Cluster';
    /**
     * Labels of the Service. The Gateway's `spec.infrastructure.labels` override them.
     */
    labels?: {
      [k: string]: string | null;
    } | null;
    /**
     * Annotations of the Service, as for a cloud's load balancer. The Gateway's `spec.infrastructure.annotations` override them.
     */
    annotations?: {
      [k: string]: string | null;
    } | null;
    /**
     * As in a Service; `""` is the cluster's default. Kubernetes refuses to change it on an existing load balancer.
     */
    loadBalancerClass?: string;
    /**
     * The CIDRs that the load balancer admits; `[]` admits all. Only for `LoadBalancer`.
     */
    loadBalancerSourceRanges?: string[];
    /**
     * As in a Service; `""` is the cluster's default.
     */
    ipFamilyPolicy?: '' | 'SingleStack' | 'PreferDualStack' | 'RequireDualStack';
  };
  /**
   * The proxy container's resources. Its heap and default number of workers follow the limits.
   */
  resources?: {
    /**
     * Quantities by resource, such as `cpu: 500m`.
     */
    requests?: {
      [k: string]: unknown;
    } | null;
    /**
     * Quantities by resource, such as `memory: 1Gi`.
     */
    limits?: {
      [k: string]: unknown;
    } | null;
  } | null;
  /**
   * As in a pod.
   */
  nodeSelector?: {
    [k: string]: string | null;
  } | null;
  /**
   * As in a pod.
   */
  tolerations?: {
    key?: string;
    operator?: '' | 'Equal' | 'Exists';
    value?: string;
    effect?: '' | 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
    tolerationSeconds?: number;
  }[];
  /**
   * As in a pod.
   */
  affinity?: {
    nodeAffinity?: {
      requiredDuringSchedulingIgnoredDuringExecution?: {
        /**
         * @minItems 1
         */
        nodeSelectorTerms: {
          matchExpressions?: {
            key: string;
            operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
            values?: string[];
          }[];
          matchFields?: {
            key: string;
            operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
            values?: string[];
          }[];
        }[];
      };
      preferredDuringSchedulingIgnoredDuringExecution?: {
        weight: number;
        preference: {
          matchExpressions?: {
            key: string;
            operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
            values?: string[];
          }[];
          matchFields?: {
            key: string;
            operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
            values?: string[];
          }[];
        };
      }[];
    } | null;
    podAffinity?: {
      requiredDuringSchedulingIgnoredDuringExecution?: {
        topologyKey: string;
        labelSelector?: {
          matchLabels?: {
            [k: string]: string;
          };
          matchExpressions?: {
            key: string;
            operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
            values?: string[];
          }[];
        };
        namespaceSelector?: {
          matchLabels?: {
            [k: string]: string;
          };
          matchExpressions?: {
            key: string;
            operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
            values?: string[];
          }[];
        };
        namespaces?: string[];
        matchLabelKeys?: string[];
        mismatchLabelKeys?: string[];
      }[];
      preferredDuringSchedulingIgnoredDuringExecution?: {
        weight: number;
        podAffinityTerm: {
          topologyKey: string;
          labelSelector?: {
            matchLabels?: {
              [k: string]: string;
            };
            matchExpressions?: {
              key: string;
              operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
              values?: string[];
            }[];
          };
          namespaceSelector?: {
            matchLabels?: {
              [k: string]: string;
            };
            matchExpressions?: {
              key: string;
              operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
              values?: string[];
            }[];
          };
          namespaces?: string[];
          matchLabelKeys?: string[];
          mismatchLabelKeys?: string[];
        };
      }[];
    } | null;
    podAntiAffinity?: {
      requiredDuringSchedulingIgnoredDuringExecution?: {
        topologyKey: string;
        labelSelector?: {
          matchLabels?: {
            [k: string]: string;
          };
          matchExpressions?: {
            key: string;
            operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
            values?: string[];
          }[];
        };
        namespaceSelector?: {
          matchLabels?: {
            [k: string]: string;
          };
          matchExpressions?: {
            key: string;
            operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
            values?: string[];
          }[];
        };
        namespaces?: string[];
        matchLabelKeys?: string[];
        mismatchLabelKeys?: string[];
      }[];
      preferredDuringSchedulingIgnoredDuringExecution?: {
        weight: number;
        podAffinityTerm: {
          topologyKey: string;
          labelSelector?: {
            matchLabels?: {
              [k: string]: string;
            };
            matchExpressions?: {
              key: string;
              operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
              values?: string[];
            }[];
          };
          namespaceSelector?: {
            matchLabels?: {
              [k: string]: string;
            };
            matchExpressions?: {
              key: string;
              operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
              values?: string[];
            }[];
          };
          namespaces?: string[];
          matchLabelKeys?: string[];
          mismatchLabelKeys?: string[];
        };
      }[];
    } | null;
  } | null;
  /**
   * As in a pod. A constraint without `labelSelector` selects the pods of the same Gateway.
   */
  topologySpreadConstraints?: {
    maxSkew: number;
    topologyKey: string;
    whenUnsatisfiable: 'DoNotSchedule' | 'ScheduleAnyway';
    labelSelector?: {
      matchLabels?: {
        [k: string]: string;
      };
      matchExpressions?: {
        key: string;
        operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist';
        values?: string[];
      }[];
    };
    matchLabelKeys?: string[];
    minDomains?: number;
    nodeAffinityPolicy?: 'Honor' | 'Ignore';
    nodeTaintsPolicy?: 'Honor' | 'Ignore';
  }[];
  /**
   * Labels of the pods. Those by which the operator selects its pods are refused.
   */
  podLabels?: {
    [k: string]: string | null;
  } | null;
  /**
   * Annotations of the pods. Those known to set a pod's security settings, images, volumes or environment are refused.
   */
  podAnnotations?: {
    [k: string]: string | null;
  } | null;
  /**
   * The proxy's config. A change replaces the pods.
   */
  config?: {
    /**
     * The number of worker threads. The default is the CPUs that the proxy may use, at most 4 without a CPU limit.
     */
    workers?: number;
    /**
     * The circuit breaker of a Service whose policy sets none.
     */
    circuit_breaker?: {
      /**
       * The limit for each Service. 0 is no limit.
       */
      max_inflight_requests?: number;
    };
    /**
     * The Valkey or Redis that keeps the counts of rate limits with `scope: Gateway`.
     */
    rate_limit?: {
      /**
       * `redis://[USER@]HOST[:PORT][/DB]`, or `rediss://` for TLS. It may hold no password. The release's password and CA are used only with the release's URL.
       */
      url?: string;
      /**
       * How long a request waits for the store before its replica limits by itself.
       */
      timeout_ms?: number;
    };
    /**
     * CIDRs of the peers whose `X-Forwarded-*` headers are trusted.
     */
    trusted_proxies?: string[];
    /**
     * `direct` makes the system calls for plain TCP itself. `node` uses Node's sockets.
     */
    transport?: 'direct' | 'node';
    /**
     * Whether trusted proxies may name the client in a PROXY protocol header. `true` needs `trusted_proxies` beside it.
     */
    proxy_protocol?: boolean;
    /**
     * Whether each request and stream is logged.
     */
    access_log?: boolean;
    /**
     * The headers that the access log shows. Those that carry credentials or sessions are refused.
     */
    access_log_headers?: {
      /**
       * Names of request headers, logged as `requestHeaders`.
       *
       * @maxItems 16
       *
       * Items: a header's name such as user-agent
       */
      request?: string[];
      /**
       * Names of response headers, logged as `responseHeaders`.
       *
       * @maxItems 16
       *
       * Items: a header's name such as user-agent
       */
      response?: string[];
    };
    /**
     * Whether each request has an `x-request-id`: a trusted proxy's, or else a new one.
     */
    request_id?: boolean;
    /**
     * OpenTelemetry tracing. It is on if the release sets an endpoint.
     */
    tracing?: {
      /**
       * The share of requests that are traced, of those for which no trusted proxy has decided.
       */
      sample_ratio?: number;
    };
    /**
     * The zone that every proxy counts as in. The default is its node's.
     */
    zone?: string;
    /**
     * Whether requests and streams are counted in the metrics.
     */
    request_metrics?: boolean;
    /**
     * How a proxy stops. The pod's termination grace period follows from it.
     */
    shutdown?: {
      /**
       * How long a stopping proxy still accepts connections.
       */
      delay_seconds?: number;
      /**
       * How long it then waits for the requests in flight.
       */
      drain_seconds?: number;
    };
    /**
     * The least severe messages that are logged.
     */
    log_level?: 'debug' | 'info' | 'warn' | 'error' | 'silent';
  };
}
