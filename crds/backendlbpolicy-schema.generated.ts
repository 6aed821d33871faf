// Generated from crds/backendlbpolicy.yaml by `npm run generate`. Do not edit.

export const schema = {
  "type": "object",
  "required": [
    "spec"
  ],
  "properties": {
    "apiVersion": {
      "type": "string"
    },
    "kind": {
      "type": "string"
    },
    "metadata": {
      "type": "object"
    },
    "spec": {
      "type": "object",
      "required": [
        "targetRefs"
      ],
      "properties": {
        "targetRefs": {
          "type": "array",
          "minItems": 1,
          "maxItems": 16,
          "x-kubernetes-list-type": "atomic",
          "items": {
            "type": "object",
            "required": [
              "kind",
              "name"
            ],
            "properties": {
              "group": {
                "type": "string",
                "default": "",
                "maxLength": 253
              },
              "kind": {
                "type": "string",
                "minLength": 1,
                "maxLength": 63
              },
              "name": {
                "type": "string",
                "minLength": 1,
                "maxLength": 253
              }
            }
          }
        },
        "session_persistence": {
          "type": "object",
          "properties": {
            "sessionName": {
              "type": "string",
              "minLength": 1,
              "maxLength": 128
            },
            "type": {
              "type": "string",
              "enum": [
                "Cookie",
                "Header"
              ]
            },
            "absoluteTimeout": {
              "type": "string",
              "pattern": "^([0-9]{1,5}(h|m|s|ms)){1,4}$"
            },
            "idleTimeout": {
              "type": "string",
              "pattern": "^([0-9]{1,5}(h|m|s|ms)){1,4}$"
            },
            "cookie": {
              "type": "object",
              "properties": {
                "lifetimeType": {
                  "type": "string",
                  "enum": [
                    "Session",
                    "Permanent"
                  ]
                },
                "path": {
                  "type": "string",
                  "maxLength": 1024,
                  "pattern": "^/[!-:<-~]*$"
                },
                "domain": {
                  "type": "string",
                  "maxLength": 253,
                  "pattern": "^\\.?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                },
                "sameSite": {
                  "type": "string",
                  "enum": [
                    "Strict",
                    "Lax",
                    "None"
                  ]
                },
                "secure": {
                  "type": "boolean"
                }
              }
            },
            "cookieConfig": {
              "type": "object",
              "properties": {
                "lifetimeType": {
                  "type": "string",
                  "enum": [
                    "Session",
                    "Permanent"
                  ]
                },
                "path": {
                  "type": "string",
                  "maxLength": 1024,
                  "pattern": "^/[!-:<-~]*$"
                },
                "domain": {
                  "type": "string",
                  "maxLength": 253,
                  "pattern": "^\\.?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                },
                "sameSite": {
                  "type": "string",
                  "enum": [
                    "Strict",
                    "Lax",
                    "None"
                  ]
                },
                "secure": {
                  "type": "boolean"
                }
              }
            }
          }
        },
        "sessionPersistence": {
          "type": "object",
          "properties": {
            "sessionName": {
              "type": "string",
              "minLength": 1,
              "maxLength": 128
            },
            "type": {
              "type": "string",
              "enum": [
                "Cookie",
                "Header"
              ]
            },
            "absoluteTimeout": {
              "type": "string",
              "pattern": "^([0-9]{1,5}(h|m|s|ms)){1,4}$"
            },
            "idleTimeout": {
              "type": "string",
              "pattern": "^([0-9]{1,5}(h|m|s|ms)){1,4}$"
            },
            "cookie": {
              "type": "object",
              "properties": {
                "lifetimeType": {
                  "type": "string",
                  "enum": [
                    "Session",
                    "Permanent"
                  ]
                },
                "path": {
                  "type": "string",
                  "maxLength": 1024,
                  "pattern": "^/[!-:<-~]*$"
                },
                "domain": {
                  "type": "string",
                  "maxLength": 253,
                  "pattern": "^\\.?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                },
                "sameSite": {
                  "type": "string",
                  "enum": [
                    "Strict",
                    "Lax",
                    "None"
                  ]
                },
                "secure": {
                  "type": "boolean"
                }
              }
            },
            "cookieConfig": {
              "type": "object",
              "properties": {
                "lifetimeType": {
                  "type": "string",
                  "enum": [
                    "Session",
                    "Permanent"
                  ]
                },
                "path": {
                  "type": "string",
                  "maxLength": 1024,
                  "pattern": "^/[!-:<-~]*$"
                },
                "domain": {
                  "type": "string",
                  "maxLength": 253,
                  "pattern": "^\\.?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                },
                "sameSite": {
                  "type": "string",
                  "enum": [
                    "Strict",
                    "Lax",
                    "None"
                  ]
                },
                "secure": {
                  "type": "boolean"
                }
              }
            }
          }
        },
        "loadBalancing": {
          "type": "object",
          "properties": {
            "type": {
              "type": "string",
              "enum": [
                "RoundRobin",
                "ConsistentHash",
                "LeastRequest",
                "Random",
                "Adaptive"
              ]
            },
            "preferSameZone": {
              "type": "boolean"
            },
            "consistentHash": {
              "type": "object",
              "properties": {
                "keyType": {
                  "type": "string",
                  "enum": [
                    "SourceIP",
                    "Header",
                    "Hostname",
                    "Cookie",
                    "QueryParameter",
                    "Path"
                  ]
                },
                "headerName": {
                  "type": "string",
                  "maxLength": 256
                },
                "cookieName": {
                  "type": "string",
                  "maxLength": 256
                },
                "queryParameterName": {
                  "type": "string",
                  "maxLength": 256
                },
                "onMissingKey": {
                  "type": "string",
                  "enum": [
                    "HashEmpty",
                    "RoundRobin"
                  ]
                },
                "weighted": {
                  "type": "boolean"
                },
                "maxLoadPercent": {
                  "type": "integer",
                  "format": "int32",
                  "minimum": 101,
                  "maximum": 2147483647
                }
              }
            },
            "slowStart": {
              "type": "object",
              "required": [
                "window"
              ],
              "properties": {
                "window": {
                  "type": "string",
                  "pattern": "^([0-9]{1,5}(h|m|s|ms)){1,4}$"
                }
              }
            }
          }
        },
        "outlierDetection": {
          "type": "object",
          "properties": {
            "consecutive5xx": {
              "type": "integer",
              "format": "int32",
              "minimum": 1,
              "maximum": 2147483647
            },
            "baseEjectionTime": {
              "type": "string",
              "pattern": "^([0-9]{1,5}(h|m|s|ms)){1,4}$"
            },
            "maxEjectionPercent": {
              "type": "integer",
              "format": "int32",
              "minimum": 1,
              "maximum": 100
            }
          }
        },
        "healthCheck": {
          "type": "object",
          "properties": {
            "path": {
              "type": "string",
              "maxLength": 1024,
              "pattern": "^/[!\"$-~]*$"
            },
            "host": {
              "type": "string",
              "maxLength": 259,
              "pattern": "^([A-Za-z0-9_.-]+|\\[[0-9A-Fa-f:.]+\\])(:[0-9]{1,5})?$"
            },
            "grpc": {
              "type": "object",
              "properties": {
                "service": {
                  "type": "string",
                  "maxLength": 1024
                }
              }
            },
            "interval": {
              "type": "string",
              "pattern": "^([0-9]{1,5}(h|m|s|ms)){1,4}$"
            },
            "timeout": {
              "type": "string",
              "pattern": "^([0-9]{1,5}(h|m|s|ms)){1,4}$"
            },
            "unhealthyThreshold": {
              "type": "integer",
              "format": "int32",
              "minimum": 1,
              "maximum": 1000
            },
            "healthyThreshold": {
              "type": "integer",
              "format": "int32",
              "minimum": 1,
              "maximum": 1000
            }
          }
        },
        "circuitBreaker": {
          "type": "object",
          "properties": {
            "maxInflightRequests": {
              "type": "integer",
              "format": "int32",
              "minimum": 0,
              "maximum": 2147483647
            },
            "scope": {
              "type": "string",
              "enum": [
                "Replica",
                "Gateway"
              ]
            },
            "adaptive": {
              "type": "boolean"
            },
            "queue": {
              "type": "object",
              "required": [
                "maxWait"
              ],
              "properties": {
                "maxWait": {
                  "type": "string",
                  "pattern": "^([0-9]{1,5}(h|m|s|ms)){1,4}$"
                },
                "maxLength": {
                  "type": "integer",
                  "format": "int32",
                  "minimum": 1,
                  "maximum": 65536
                },
                "fairBy": {
                  "type": "object",
                  "required": [
                    "keyType"
                  ],
                  "properties": {
                    "keyType": {
                      "type": "string",
                      "enum": [
                        "SourceIP",
                        "Header",
                        "Hostname",
                        "Cookie",
                        "QueryParameter",
                        "Path"
                      ]
                    },
                    "headerName": {
                      "type": "string",
                      "maxLength": 256
                    },
                    "cookieName": {
                      "type": "string",
                      "maxLength": 256
                    },
                    "queryParameterName": {
                      "type": "string",
                      "maxLength": 256
                    }
                  }
                }
              }
            }
          }
        },
        "retryConstraint": {
          "type": "object",
          "properties": {
            "budget": {
              "type": "object",
              "properties": {
                "percent": {
                  "type": "integer",
                  "format": "int32",
                  "minimum": 0,
                  "maximum": 100
                },
                "interval": {
                  "type": "string",
                  "pattern": "^([0-9]{1,5}(h|m|s|ms)){1,4}$"
                }
              }
            },
            "minRetryRate": {
              "type": "object",
              "properties": {
                "count": {
                  "type": "integer",
                  "format": "int32",
                  "minimum": 1,
                  "maximum": 1000000
                },
                "interval": {
                  "type": "string",
                  "pattern": "^([0-9]{1,5}(h|m|s|ms)){1,4}$"
                }
              }
            }
          }
        }
      }
    },
    "status": {
      "type": "object",
      "properties": {
        "targets": {
          "type": "string"
        },
        "strategy": {
          "type": "string"
        },
        "conditions": {
          "type": "array",
          "maxItems": 8,
          "x-kubernetes-list-type": "map",
          "x-kubernetes-list-map-keys": [
            "type"
          ],
          "items": {
            "type": "object",
            "required": [
              "type",
              "status",
              "reason",
              "message",
              "lastTransitionTime"
            ],
            "properties": {
              "type": {
                "type": "string",
                "maxLength": 316
              },
              "status": {
                "type": "string",
                "enum": [
                  "True",
                  "False",
                  "Unknown"
                ]
              },
              "reason": {
                "type": "string",
                "minLength": 1,
                "maxLength": 1024
              },
              "message": {
                "type": "string",
                "maxLength": 32768
              },
              "observedGeneration": {
                "type": "integer",
                "format": "int64",
                "minimum": 0
              },
              "lastTransitionTime": {
                "type": "string",
                "format": "date-time"
              }
            }
          }
        },
        "ancestors": {
          "type": "array",
          "maxItems": 16,
          "x-kubernetes-list-type": "atomic",
          "items": {
            "type": "object",
            "required": [
              "ancestorRef",
              "controllerName",
              "conditions"
            ],
            "properties": {
              "ancestorRef": {
                "type": "object",
                "required": [
                  "name"
                ],
                "properties": {
                  "group": {
                    "type": "string"
                  },
                  "kind": {
                    "type": "string"
                  },
                  "namespace": {
                    "type": "string"
                  },
                  "name": {
                    "type": "string"
                  },
                  "sectionName": {
                    "type": "string"
                  },
                  "port": {
                    "type": "integer",
                    "format": "int32"
                  }
                }
              },
              "controllerName": {
                "type": "string"
              },
              "conditions": {
                "type": "array",
                "maxItems": 8,
                "x-kubernetes-list-type": "map",
                "x-kubernetes-list-map-keys": [
                  "type"
                ],
                "items": {
                  "type": "object",
                  "required": [
                    "type",
                    "status",
                    "reason",
                    "message",
                    "lastTransitionTime"
                  ],
                  "properties": {
                    "type": {
                      "type": "string",
                      "maxLength": 316
                    },
                    "status": {
                      "type": "string",
                      "enum": [
                        "True",
                        "False",
                        "Unknown"
                      ]
                    },
                    "reason": {
                      "type": "string",
                      "minLength": 1,
                      "maxLength": 1024
                    },
                    "message": {
                      "type": "string",
                      "maxLength": 32768
                    },
                    "observedGeneration": {
                      "type": "integer",
                      "format": "int64",
                      "minimum": 0
                    },
                    "lastTransitionTime": {
                      "type": "string",
                      "format": "date-time"
                    }
                  }
                }
              }
            }
          }
        }
      }
    }
  }
};
