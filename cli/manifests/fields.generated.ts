// Generated from Gateway API's CRDs, ours and the Kubernetes client's models by `npm run generate`. Do not edit.
import type { Kind } from '../../operator/translate/translation.ts';
import type { Shape } from './shape.ts';

/** The preferred version is first. */
export const API_VERSIONS: Readonly<Record<Kind, readonly [string, ...string[]]>> = {
  GatewayClass: [ 'gateway.networking.k8s.io/v1', 'gateway.networking.k8s.io/v1beta1' ],
  Gateway: [ 'gateway.networking.k8s.io/v1', 'gateway.networking.k8s.io/v1beta1' ],
  ListenerSet: [ 'gateway.networking.k8s.io/v1' ],
  HTTPRoute: [ 'gateway.networking.k8s.io/v1', 'gateway.networking.k8s.io/v1beta1' ],
  GRPCRoute: [ 'gateway.networking.k8s.io/v1' ],
  TLSRoute: [
    'gateway.networking.k8s.io/v1',
    'gateway.networking.k8s.io/v1alpha2',
    'gateway.networking.k8s.io/v1alpha3'
  ],
  TCPRoute: [ 'gateway.networking.k8s.io/v1', 'gateway.networking.k8s.io/v1alpha2' ],
  UDPRoute: [ 'gateway.networking.k8s.io/v1', 'gateway.networking.k8s.io/v1alpha2' ],
  ReferenceGrant: [ 'gateway.networking.k8s.io/v1', 'gateway.networking.k8s.io/v1beta1' ],
  BackendTLSPolicy: [ 'gateway.networking.k8s.io/v1', 'gateway.networking.k8s.io/v1alpha3' ],
  BackendLBPolicy: [ 'gateway.networking.k8s.io/v1alpha2' ],
  GatewayParameters: [ 'plimsoll.dev/v1alpha1' ],
  RouteFilter: [ 'plimsoll.dev/v1alpha1' ],
  Namespace: [ 'v1' ],
  Service: [ 'v1' ],
  EndpointSlice: [ 'discovery.k8s.io/v1' ],
  Secret: [ 'v1' ],
  ConfigMap: [ 'v1' ]
};

const metadata: Shape = {
  fields: {
    annotations: {},
    creationTimestamp: {},
    deletionGracePeriodSeconds: {},
    deletionTimestamp: {},
    finalizers: {},
    generateName: {},
    generation: {},
    labels: {},
    managedFields: {},
    name: {},
    namespace: {},
    ownerReferences: {},
    resourceVersion: {},
    selfLink: {},
    uid: {}
  },
  default: {}
};

const common = { apiVersion: {}, kind: {}, metadata };

/** `status` is left out, since it is never read. */
export const SHAPES: Readonly<Record<Kind, Shape>> = {
GatewayClass: { fields: { ...common, ...{
  spec: {
    fields: {
      controllerName: {},
      description: {},
      parametersRef: { fields: { group: {}, kind: {}, name: {}, namespace: {} } }
    }
  }
} } },
Gateway: { fields: { ...common, ...{
  spec: {
    fields: {
      addresses: {
        fields: { routability: { unsupported: true }, type: { default: 'IPAddress' }, value: {} }
      },
      allowedListeners: {
        fields: {
          namespaces: {
            fields: {
              from: { default: 'None' },
              selector: {
                fields: {
                  matchExpressions: { fields: { key: {}, operator: {}, values: {} } },
                  matchLabels: {}
                }
              }
            },
            default: { from: 'None' }
          }
        }
      },
      defaultScope: { unsupported: true },
      gatewayClassName: {},
      infrastructure: {
        fields: {
          annotations: {},
          labels: {},
          parametersRef: { fields: { group: {}, kind: {}, name: {} } }
        }
      },
      listeners: {
        fields: {
          allowedRoutes: {
            fields: {
              kinds: {
                fields: { group: { default: 'gateway.networking.k8s.io' }, kind: {} }
              },
              namespaces: {
                fields: {
                  from: { default: 'Same' },
                  selector: {
                    fields: {
                      matchExpressions: { fields: { key: {}, operator: {}, values: {} } },
                      matchLabels: {}
                    }
                  }
                },
                default: { from: 'Same' }
              }
            },
            default: { namespaces: { from: 'Same' } }
          },
          filters: { unsupported: true },
          hostname: {},
          name: {},
          port: {},
          protocol: {},
          tls: {
            fields: {
              certificateRefs: {
                fields: { group: { default: '' }, kind: { default: 'Secret' }, name: {}, namespace: {} }
              },
              mode: { default: 'Terminate' },
              options: {},
              frontendValidation: { unsupported: true }
            }
          }
        }
      },
      tls: {
        fields: {
          backend: {
            fields: {
              clientCertificateRef: {
                fields: { group: { default: '' }, kind: { default: 'Secret' }, name: {}, namespace: {} }
              }
            }
          },
          frontend: {
            fields: {
              default: {
                fields: {
                  validation: {
                    fields: {
                      caCertificateRefs: { fields: { group: {}, kind: {}, name: {}, namespace: {} } },
                      mode: { default: 'AllowValidOnly' }
                    }
                  }
                }
              },
              perPort: {
                fields: {
                  port: {},
                  tls: {
                    fields: {
                      validation: {
                        fields: {
                          caCertificateRefs: { fields: { group: {}, kind: {}, name: {}, namespace: {} } },
                          mode: { default: 'AllowValidOnly' }
                        }
                      }
                    }
                  }
                }
              }
            }
          }
        }
      },
      backendTLS: { unsupported: true }
    }
  }
} } },
ListenerSet: { fields: { ...common, ...{
  spec: {
    fields: {
      listeners: {
        fields: {
          allowedRoutes: {
            fields: {
              kinds: {
                fields: { group: { default: 'gateway.networking.k8s.io' }, kind: {} }
              },
              namespaces: {
                fields: {
                  from: { default: 'Same' },
                  selector: {
                    fields: {
                      matchExpressions: { fields: { key: {}, operator: {}, values: {} } },
                      matchLabels: {}
                    }
                  }
                },
                default: { from: 'Same' }
              }
            },
            default: { namespaces: { from: 'Same' } }
          },
          filters: { unsupported: true },
          hostname: {},
          name: {},
          port: {},
          protocol: {},
          tls: {
            fields: {
              certificateRefs: {
                fields: { group: { default: '' }, kind: { default: 'Secret' }, name: {}, namespace: {} }
              },
              mode: { default: 'Terminate' },
              options: {},
              frontendValidation: { unsupported: true }
            }
          }
        }
      },
      parentRef: {
        fields: {
          group: { default: 'gateway.networking.k8s.io' },
          kind: { default: 'Gateway' },
          name: {},
          namespace: {}
        }
      }
    }
  }
} } },
HTTPRoute: { fields: { ...common, ...{
  spec: {
    fields: {
      hostnames: {},
      parentRefs: {
        fields: {
          group: { default: 'gateway.networking.k8s.io' },
          kind: { default: 'Gateway' },
          name: {},
          namespace: {},
          port: {},
          sectionName: {}
        }
      },
      rules: {
        fields: {
          backendRefs: {
            fields: {
              filters: {
                fields: {
                  cors: {
                    fields: {
                      allowCredentials: {},
                      allowHeaders: {},
                      allowMethods: {},
                      allowOrigins: {},
                      exposeHeaders: {},
                      maxAge: { default: 5 }
                    }
                  },
                  extensionRef: { fields: { group: {}, kind: {}, name: {} } },
                  externalAuth: {
                    fields: {
                      backendRef: {
                        fields: {
                          group: { default: '' },
                          kind: { default: 'Service' },
                          name: {},
                          namespace: {},
                          port: {}
                        }
                      },
                      forwardBody: { fields: { maxSize: {} } },
                      grpc: { fields: { allowedHeaders: {} } },
                      http: { fields: { allowedHeaders: {}, allowedResponseHeaders: {}, path: {} } },
                      protocol: {}
                    }
                  },
                  requestHeaderModifier: {
                    fields: {
                      add: { fields: { name: {}, value: {} } },
                      remove: {},
                      set: { fields: { name: {}, value: {} } }
                    }
                  },
                  requestMirror: {
                    fields: {
                      backendRef: {
                        fields: {
                          group: { default: '' },
                          kind: { default: 'Service' },
                          name: {},
                          namespace: {},
                          port: {}
                        }
                      },
                      fraction: {
                        fields: { denominator: { default: 100 }, numerator: {} }
                      },
                      percent: {}
                    }
                  },
                  requestRedirect: {
                    fields: {
                      hostname: {},
                      path: { fields: { replaceFullPath: {}, replacePrefixMatch: {}, type: {} } },
                      port: {},
                      scheme: {},
                      statusCode: { default: 302 }
                    }
                  },
                  responseHeaderModifier: {
                    fields: {
                      add: { fields: { name: {}, value: {} } },
                      remove: {},
                      set: { fields: { name: {}, value: {} } }
                    }
                  },
                  type: {},
                  urlRewrite: {
                    fields: {
                      hostname: {},
                      path: { fields: { replaceFullPath: {}, replacePrefixMatch: {}, type: {} } }
                    }
                  }
                }
              },
              group: { default: '' },
              kind: { default: 'Service' },
              name: {},
              namespace: {},
              port: {},
              weight: { default: 1 }
            }
          },
          filters: {
            fields: {
              cors: {
                fields: {
                  allowCredentials: {},
                  allowHeaders: {},
                  allowMethods: {},
                  allowOrigins: {},
                  exposeHeaders: {},
                  maxAge: { default: 5 }
                }
              },
              extensionRef: { fields: { group: {}, kind: {}, name: {} } },
              externalAuth: {
                fields: {
                  backendRef: {
                    fields: { group: { default: '' }, kind: { default: 'Service' }, name: {}, namespace: {}, port: {} }
                  },
                  forwardBody: { fields: { maxSize: {} } },
                  grpc: { fields: { allowedHeaders: {} } },
                  http: { fields: { allowedHeaders: {}, allowedResponseHeaders: {}, path: {} } },
                  protocol: {}
                }
              },
              requestHeaderModifier: {
                fields: {
                  add: { fields: { name: {}, value: {} } },
                  remove: {},
                  set: { fields: { name: {}, value: {} } }
                }
              },
              requestMirror: {
                fields: {
                  backendRef: {
                    fields: { group: { default: '' }, kind: { default: 'Service' }, name: {}, namespace: {}, port: {} }
                  },
                  fraction: {
                    fields: { denominator: { default: 100 }, numerator: {} }
                  },
                  percent: {}
                }
              },
              requestRedirect: {
                fields: {
                  hostname: {},
                  path: { fields: { replaceFullPath: {}, replacePrefixMatch: {}, type: {} } },
                  port: {},
                  scheme: {},
                  statusCode: { default: 302 }
                }
              },
              responseHeaderModifier: {
                fields: {
                  add: { fields: { name: {}, value: {} } },
                  remove: {},
                  set: { fields: { name: {}, value: {} } }
                }
              },
              type: {},
              urlRewrite: {
                fields: {
                  hostname: {},
                  path: { fields: { replaceFullPath: {}, replacePrefixMatch: {}, type: {} } }
                }
              }
            }
          },
          matches: {
            fields: {
              headers: {
                fields: { name: {}, type: { default: 'Exact' }, value: {} }
              },
              method: {},
              path: {
                fields: { type: { default: 'PathPrefix' }, value: { default: '/' } },
                default: { type: 'PathPrefix', value: '/' }
              },
              queryParams: {
                fields: { name: {}, type: { default: 'Exact' }, value: {} }
              }
            },
            default: [
              { path: { type: 'PathPrefix', value: '/' } }
            ]
          },
          name: {},
          retry: {
            fields: { attempts: { default: 1 }, backoff: {}, codes: {} }
          },
          sessionPersistence: { unsupported: true },
          timeouts: { fields: { backendRequest: {}, request: {} } }
        },
        default: [
          {
            matches: [
              { path: { type: 'PathPrefix', value: '/' } }
            ]
          }
        ]
      },
      useDefaultGateways: { unsupported: true }
    }
  }
} } },
GRPCRoute: { fields: { ...common, ...{
  spec: {
    fields: {
      hostnames: {},
      parentRefs: {
        fields: {
          group: { default: 'gateway.networking.k8s.io' },
          kind: { default: 'Gateway' },
          name: {},
          namespace: {},
          port: {},
          sectionName: {}
        }
      },
      rules: {
        fields: {
          backendRefs: {
            fields: {
              filters: {
                fields: {
                  extensionRef: { fields: { group: {}, kind: {}, name: {} } },
                  requestHeaderModifier: {
                    fields: {
                      add: { fields: { name: {}, value: {} } },
                      remove: {},
                      set: { fields: { name: {}, value: {} } }
                    }
                  },
                  requestMirror: {
                    fields: {
                      backendRef: {
                        fields: {
                          group: { default: '' },
                          kind: { default: 'Service' },
                          name: {},
                          namespace: {},
                          port: {}
                        }
                      },
                      fraction: {
                        fields: { denominator: { default: 100 }, numerator: {} }
                      },
                      percent: {}
                    }
                  },
                  responseHeaderModifier: {
                    fields: {
                      add: { fields: { name: {}, value: {} } },
                      remove: {},
                      set: { fields: { name: {}, value: {} } }
                    }
                  },
                  type: {}
                }
              },
              group: { default: '' },
              kind: { default: 'Service' },
              name: {},
              namespace: {},
              port: {},
              weight: { default: 1 }
            }
          },
          filters: {
            fields: {
              extensionRef: { fields: { group: {}, kind: {}, name: {} } },
              requestHeaderModifier: {
                fields: {
                  add: { fields: { name: {}, value: {} } },
                  remove: {},
                  set: { fields: { name: {}, value: {} } }
                }
              },
              requestMirror: {
                fields: {
                  backendRef: {
                    fields: { group: { default: '' }, kind: { default: 'Service' }, name: {}, namespace: {}, port: {} }
                  },
                  fraction: {
                    fields: { denominator: { default: 100 }, numerator: {} }
                  },
                  percent: {}
                }
              },
              responseHeaderModifier: {
                fields: {
                  add: { fields: { name: {}, value: {} } },
                  remove: {},
                  set: { fields: { name: {}, value: {} } }
                }
              },
              type: {}
            }
          },
          matches: {
            fields: {
              headers: {
                fields: { name: {}, type: { default: 'Exact' }, value: {} }
              },
              method: {
                fields: { method: {}, service: {}, type: { default: 'Exact' } }
              }
            }
          },
          name: {},
          sessionPersistence: { unsupported: true }
        }
      },
      useDefaultGateways: { unsupported: true }
    }
  }
} } },
TLSRoute: { fields: { ...common, ...{
  spec: {
    fields: {
      hostnames: {},
      parentRefs: {
        fields: {
          group: { default: 'gateway.networking.k8s.io' },
          kind: { default: 'Gateway' },
          name: {},
          namespace: {},
          port: {},
          sectionName: {}
        }
      },
      rules: {
        fields: {
          backendRefs: {
            fields: {
              group: { default: '' },
              kind: { default: 'Service' },
              name: {},
              namespace: {},
              port: {},
              weight: { default: 1 }
            }
          },
          name: {}
        }
      },
      useDefaultGateways: { unsupported: true }
    }
  }
} } },
TCPRoute: { fields: { ...common, ...{
  spec: {
    fields: {
      parentRefs: {
        fields: {
          group: { default: 'gateway.networking.k8s.io' },
          kind: { default: 'Gateway' },
          name: {},
          namespace: {},
          port: {},
          sectionName: {}
        }
      },
      rules: {
        fields: {
          backendRefs: {
            fields: {
              group: { default: '' },
              kind: { default: 'Service' },
              name: {},
              namespace: {},
              port: {},
              weight: { default: 1 }
            }
          },
          name: {}
        }
      },
      useDefaultGateways: { unsupported: true }
    }
  }
} } },
UDPRoute: { fields: { ...common, ...{
  spec: {
    fields: {
      parentRefs: {
        fields: {
          group: { default: 'gateway.networking.k8s.io' },
          kind: { default: 'Gateway' },
          name: {},
          namespace: {},
          port: {},
          sectionName: {}
        }
      },
      rules: {
        fields: {
          backendRefs: {
            fields: {
              group: { default: '' },
              kind: { default: 'Service' },
              name: {},
              namespace: {},
              port: {},
              weight: { default: 1 }
            }
          },
          name: {}
        }
      },
      useDefaultGateways: { unsupported: true }
    }
  }
} } },
ReferenceGrant: { fields: { ...common, ...{
  spec: {
    fields: {
      from: { fields: { group: {}, kind: {}, namespace: {} } },
      to: { fields: { group: {}, kind: {}, name: {} } }
    }
  }
} } },
BackendTLSPolicy: { fields: { ...common, ...{
  spec: {
    fields: {
      options: {},
      targetRefs: { fields: { group: {}, kind: {}, name: {}, sectionName: {} } },
      validation: {
        fields: {
          caCertificateRefs: { fields: { group: {}, kind: {}, name: {} } },
          hostname: {},
          subjectAltNames: { fields: { hostname: {}, type: {}, uri: {} } },
          wellKnownCACertificates: {}
        }
      }
    }
  }
} } },
BackendLBPolicy: { fields: { ...common, ...{
  spec: {
    fields: {
      targetRefs: {
        fields: { group: { default: '' }, kind: {}, name: {} }
      },
      session_persistence: {
        fields: {
          sessionName: {},
          type: {},
          absoluteTimeout: {},
          idleTimeout: {},
          cookie: { fields: { lifetimeType: {}, path: {}, domain: {}, sameSite: {}, secure: {} } },
          cookieConfig: { fields: { lifetimeType: {}, path: {}, domain: {}, sameSite: {}, secure: {} } }
        }
      },
      sessionPersistence: {
        fields: {
          sessionName: {},
          type: {},
          absoluteTimeout: {},
          idleTimeout: {},
          cookie: { fields: { lifetimeType: {}, path: {}, domain: {}, sameSite: {}, secure: {} } },
          cookieConfig: { fields: { lifetimeType: {}, path: {}, domain: {}, sameSite: {}, secure: {} } }
        }
      },
      loadBalancing: {
        fields: {
          type: {},
          preferSameZone: {},
          consistentHash: {
            fields: {
              keyType: {},
              headerName: {},
              cookieName: {},
              queryParameterName: {},
              onMissingKey: {},
              weighted: {},
              maxLoadPercent: {}
            }
          },
          slowStart: { fields: { window: {} } }
        }
      },
      outlierDetection: { fields: { consecutive5xx: {}, baseEjectionTime: {}, maxEjectionPercent: {} } },
      healthCheck: {
        fields: {
          path: {},
          host: {},
          grpc: { fields: { service: {} } },
          interval: {},
          timeout: {},
          unhealthyThreshold: {},
          healthyThreshold: {}
        }
      },
      circuitBreaker: {
        fields: {
          maxInflightRequests: {},
          scope: {},
          adaptive: {},
          queue: {
            fields: {
              maxWait: {},
              maxLength: {},
              fairBy: { fields: { keyType: {}, headerName: {}, cookieName: {}, queryParameterName: {} } }
            }
          }
        }
      },
      retryConstraint: {
        fields: {
          budget: { fields: { percent: {}, interval: {} } },
          minRetryRate: { fields: { count: {}, interval: {} } }
        }
      }
    }
  }
} } },
GatewayParameters: { fields: { ...common, ...{
  spec: {
    fields: {
      replicas: {},
      autoscaling: { fields: { enabled: {}, minReplicas: {}, maxReplicas: {}, targetCPUUtilizationPercentage: {} } },
      podDisruptionBudget: { fields: { enabled: {}, maxUnavailable: {} } },
      service: {
        fields: {
          type: {},
          externalTrafficPolicy: {},
          labels: {},
          annotations: {},
          loadBalancerClass: {},
          loadBalancerSourceRanges: {},
          ipFamilyPolicy: {}
        }
      },
      resources: { fields: { requests: {}, limits: {} } },
      nodeSelector: {},
      tolerations: { fields: { key: {}, operator: {}, value: {}, effect: {}, tolerationSeconds: {} } },
      affinity: {
        fields: {
          nodeAffinity: {
            fields: {
              requiredDuringSchedulingIgnoredDuringExecution: {
                fields: {
                  nodeSelectorTerms: {
                    fields: {
                      matchExpressions: { fields: { key: {}, operator: {}, values: {} } },
                      matchFields: { fields: { key: {}, operator: {}, values: {} } }
                    }
                  }
                }
              },
              preferredDuringSchedulingIgnoredDuringExecution: {
                fields: {
                  weight: {},
                  preference: {
                    fields: {
                      matchExpressions: { fields: { key: {}, operator: {}, values: {} } },
                      matchFields: { fields: { key: {}, operator: {}, values: {} } }
                    }
                  }
                }
              }
            }
          },
          podAffinity: {
            fields: {
              requiredDuringSchedulingIgnoredDuringExecution: {
                fields: {
                  topologyKey: {},
                  labelSelector: {
                    fields: {
                      matchLabels: {},
                      matchExpressions: { fields: { key: {}, operator: {}, values: {} } }
                    }
                  },
                  namespaceSelector: {
                    fields: {
                      matchLabels: {},
                      matchExpressions: { fields: { key: {}, operator: {}, values: {} } }
                    }
                  },
                  namespaces: {},
                  matchLabelKeys: {},
                  mismatchLabelKeys: {}
                }
              },
              preferredDuringSchedulingIgnoredDuringExecution: {
                fields: {
                  weight: {},
                  podAffinityTerm: {
                    fields: {
                      topologyKey: {},
                      labelSelector: {
                        fields: {
                          matchLabels: {},
                          matchExpressions: { fields: { key: {}, operator: {}, values: {} } }
                        }
                      },
                      namespaceSelector: {
                        fields: {
                          matchLabels: {},
                          matchExpressions: { fields: { key: {}, operator: {}, values: {} } }
                        }
                      },
                      namespaces: {},
                      matchLabelKeys: {},
                      mismatchLabelKeys: {}
                    }
                  }
                }
              }
            }
          },
          podAntiAffinity: {
            fields: {
              requiredDuringSchedulingIgnoredDuringExecution: {
                fields: {
                  topologyKey: {},
                  labelSelector: {
                    fields: {
                      matchLabels: {},
                      matchExpressions: { fields: { key: {}, operator: {}, values: {} } }
                    }
                  },
                  namespaceSelector: {
                    fields: {
                      matchLabels: {},
                      matchExpressions: { fields: { key: {}, operator: {}, values: {} } }
                    }
                  },
                  namespaces: {},
                  matchLabelKeys: {},
                  mismatchLabelKeys: {}
                }
              },
              preferredDuringSchedulingIgnoredDuringExecution: {
                fields: {
                  weight: {},
                  podAffinityTerm: {
                    fields: {
                      topologyKey: {},
                      labelSelector: {
                        fields: {
                          matchLabels: {},
                          matchExpressions: { fields: { key: {}, operator: {}, values: {} } }
                        }
                      },
                      namespaceSelector: {
                        fields: {
                          matchLabels: {},
                          matchExpressions: { fields: { key: {}, operator: {}, values: {} } }
                        }
                      },
                      namespaces: {},
                      matchLabelKeys: {},
                      mismatchLabelKeys: {}
                    }
                  }
                }
              }
            }
          }
        }
      },
      topologySpreadConstraints: {
        fields: {
          maxSkew: {},
          topologyKey: {},
          whenUnsatisfiable: {},
          labelSelector: {
            fields: {
              matchLabels: {},
              matchExpressions: { fields: { key: {}, operator: {}, values: {} } }
            }
          },
          matchLabelKeys: {},
          minDomains: {},
          nodeAffinityPolicy: {},
          nodeTaintsPolicy: {}
        }
      },
      podLabels: {},
      podAnnotations: {},
      config: {
        fields: {
          workers: {},
          circuit_breaker: { fields: { max_inflight_requests: {} } },
          rate_limit: { fields: { url: {}, timeout_ms: {} } },
          trusted_proxies: {},
          transport: {},
          proxy_protocol: {},
          access_log: {},
          access_log_headers: { fields: { request: {}, response: {} } },
          request_id: {},
          tracing: { fields: { sample_ratio: {} } },
          zone: {},
          request_metrics: {},
          shutdown: { fields: { delay_seconds: {}, drain_seconds: {} } },
          log_level: {}
        }
      }
    }
  }
} } },
RouteFilter: { fields: { ...common, ...{
  spec: {
    fields: {
      clientAddresses: { fields: { allow: {}, deny: {} } },
      maxRequestBodySize: {},
      clientCertificateHeaders: { fields: { subject: {}, issuer: {}, certificate: {}, verification: {} } },
      basicAuth: {
        fields: {
          secretRef: { fields: { name: {} } },
          format: {},
          realm: {}
        }
      },
      jwt: {
        fields: {
          issuer: {},
          audiences: {},
          jwks: {
            fields: {
              uri: {},
              configMapRef: { fields: { name: {} } },
              secretRef: { fields: { name: {} } }
            }
          },
          claimsToHeaders: { fields: { claim: {}, header: {} } }
        }
      },
      externalAuth: {
        fields: {
          protocol: {},
          backendRef: { fields: { group: {}, kind: {}, namespace: {}, name: {}, port: {} } },
          http: {
            fields: {
              path: {},
              forwardAuth: { fields: { path: {}, host: {}, method: {} } },
              signInUrl: {},
              allowedHeaders: {},
              allowedResponseHeaders: {}
            }
          },
          grpc: { fields: { allowedHeaders: {} } },
          forwardBody: { fields: { maxSize: {} } }
        }
      },
      rateLimit: {
        fields: {
          requests: {},
          per: {},
          burst: {},
          by: { fields: { keyType: {}, headerName: {}, cookieName: {}, queryParameterName: {} } },
          exempt: {},
          scope: {}
        }
      },
      concurrencyLimit: {
        fields: {
          requests: {},
          by: { fields: { keyType: {}, headerName: {}, cookieName: {}, queryParameterName: {} } },
          exempt: {}
        }
      },
      rewrite: { fields: { pattern: {}, replacement: {} } },
      redirect: { fields: { location: {}, pattern: {}, statusCode: {} } },
      directResponse: { fields: { statusCode: {}, body: {} } }
    }
  }
} } },
Namespace: { fields: { ...common, ...{
  spec: { fields: { finalizers: {} } }
} } },
Service: { fields: { ...common, ...{
  spec: {
    fields: {
      allocateLoadBalancerNodePorts: {},
      clusterIP: {},
      clusterIPs: {},
      externalIPs: {},
      externalName: {},
      externalTrafficPolicy: {},
      healthCheckNodePort: {},
      internalTrafficPolicy: {},
      ipFamilies: {},
      ipFamilyPolicy: {},
      loadBalancerClass: {},
      loadBalancerIP: {},
      loadBalancerSourceRanges: {},
      ports: {
        fields: { appProtocol: {}, name: {}, nodePort: {}, port: {}, protocol: { default: 'TCP' }, targetPort: {} }
      },
      publishNotReadyAddresses: {},
      selector: {},
      sessionAffinity: {},
      sessionAffinityConfig: {},
      trafficDistribution: {},
      type: { default: 'ClusterIP' }
    }
  }
} } },
EndpointSlice: { fields: { ...common, ...{
  addressType: {},
  endpoints: {
    fields: {
      addresses: {},
      conditions: { fields: { ready: {}, serving: {}, terminating: {} } },
      deprecatedTopology: {},
      hints: {},
      hostname: {},
      nodeName: {},
      targetRef: {
        fields: { apiVersion: {}, fieldPath: {}, kind: {}, name: {}, namespace: {}, resourceVersion: {}, uid: {} }
      },
      zone: {}
    },
    default: []
  },
  ports: {
    fields: { appProtocol: {}, name: { default: '' }, port: {}, protocol: { default: 'TCP' } }
  }
} } },
Secret: { fields: { ...common, ...{ data: {}, immutable: {}, stringData: {}, type: {} } } },
ConfigMap: { fields: { ...common, ...{ binaryData: {}, data: {}, immutable: {} } } },
};
