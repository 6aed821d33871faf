// Generated from crds/routefilter.yaml by `npm run generate`. Do not edit.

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
      "properties": {
        "clientAddresses": {
          "type": "object",
          "properties": {
            "allow": {
              "type": "array",
              "maxItems": 20000,
              "x-kubernetes-list-type": "atomic",
              "items": {
                "type": "string",
                "maxLength": 64
              }
            },
            "deny": {
              "type": "array",
              "maxItems": 20000,
              "x-kubernetes-list-type": "atomic",
              "items": {
                "type": "string",
                "maxLength": 64
              }
            }
          }
        },
        "maxRequestBodySize": {
          "x-kubernetes-int-or-string": true,
          "anyOf": [
            {
              "type": "integer"
            },
            {
              "type": "string"
            }
          ]
        },
        "clientCertificateHeaders": {
          "type": "object",
          "properties": {
            "subject": {
              "type": "string",
              "maxLength": 256
            },
            "issuer": {
              "type": "string",
              "maxLength": 256
            },
            "certificate": {
              "type": "string",
              "maxLength": 256
            },
            "verification": {
              "type": "string",
              "maxLength": 256
            }
          }
        },
        "basicAuth": {
          "type": "object",
          "required": [
            "secretRef"
          ],
          "properties": {
            "secretRef": {
              "type": "object",
              "required": [
                "name"
              ],
              "properties": {
                "name": {
                  "type": "string",
                  "maxLength": 253,
                  "pattern": "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                }
              }
            },
            "format": {
              "type": "string",
              "enum": [
                "Htpasswd",
                "Map"
              ]
            },
            "realm": {
              "type": "string",
              "maxLength": 256
            }
          }
        },
        "jwt": {
          "type": "object",
          "required": [
            "jwks"
          ],
          "properties": {
            "issuer": {
              "type": "string",
              "minLength": 1,
              "maxLength": 2048
            },
            "audiences": {
              "type": "array",
              "minItems": 1,
              "maxItems": 32,
              "x-kubernetes-list-type": "atomic",
              "items": {
                "type": "string",
                "minLength": 1,
                "maxLength": 2048
              }
            },
            "jwks": {
              "type": "object",
              "properties": {
                "uri": {
                  "type": "string",
                  "minLength": 1,
                  "maxLength": 2048
                },
                "configMapRef": {
                  "type": "object",
                  "required": [
                    "name"
                  ],
                  "properties": {
                    "name": {
                      "type": "string",
                      "maxLength": 253,
                      "pattern": "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                    }
                  }
                },
                "secretRef": {
                  "type": "object",
                  "required": [
                    "name"
                  ],
                  "properties": {
                    "name": {
                      "type": "string",
                      "maxLength": 253,
                      "pattern": "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                    }
                  }
                }
              }
            },
            "claimsToHeaders": {
              "type": "array",
              "maxItems": 32,
              "x-kubernetes-list-type": "atomic",
              "items": {
                "type": "object",
                "required": [
                  "claim",
                  "header"
                ],
                "properties": {
                  "claim": {
                    "type": "string",
                    "minLength": 1,
                    "maxLength": 256
                  },
                  "header": {
                    "type": "string",
                    "minLength": 1,
                    "maxLength": 256
                  }
                }
              }
            }
          }
        },
        "externalAuth": {
          "type": "object",
          "required": [
            "protocol",
            "backendRef"
          ],
          "properties": {
            "protocol": {
              "type": "string",
              "enum": [
                "HTTP",
                "GRPC"
              ]
            },
            "backendRef": {
              "type": "object",
              "required": [
                "name",
                "port"
              ],
              "properties": {
                "group": {
                  "type": "string",
                  "maxLength": 253
                },
                "kind": {
                  "type": "string",
                  "minLength": 1,
                  "maxLength": 63
                },
                "namespace": {
                  "type": "string",
                  "maxLength": 63,
                  "pattern": "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"
                },
                "name": {
                  "type": "string",
                  "maxLength": 253,
                  "pattern": "^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"
                },
                "port": {
                  "type": "integer",
                  "format": "int32",
                  "minimum": 1,
                  "maximum": 65535
                }
              }
            },
            "http": {
              "type": "object",
              "properties": {
                "path": {
                  "type": "string",
                  "maxLength": 1024
                },
                "forwardAuth": {
                  "type": "object",
                  "required": [
                    "path"
                  ],
                  "properties": {
                    "path": {
                      "type": "string",
                      "maxLength": 2048
                    },
                    "host": {
                      "type": "string",
                      "maxLength": 259,
                      "pattern": "^[a-zA-Z0-9]([-.a-zA-Z0-9]*)(:[0-9]{1,5})?$"
                    },
                    "method": {
                      "type": "string",
                      "enum": [
                        "GET",
                        "HEAD",
                        "POST"
                      ]
                    }
                  }
                },
                "signInUrl": {
                  "type": "string",
                  "maxLength": 2048
                },
                "allowedHeaders": {
                  "type": "array",
                  "maxItems": 64,
                  "x-kubernetes-list-type": "atomic",
                  "items": {
                    "type": "string",
                    "maxLength": 256
                  }
                },
                "allowedResponseHeaders": {
                  "type": "array",
                  "maxItems": 64,
                  "x-kubernetes-list-type": "atomic",
                  "items": {
                    "type": "string",
                    "maxLength": 256
                  }
                }
              }
            },
            "grpc": {
              "type": "object",
              "properties": {
                "allowedHeaders": {
                  "type": "array",
                  "maxItems": 64,
                  "x-kubernetes-list-type": "atomic",
                  "items": {
                    "type": "string",
                    "maxLength": 256
                  }
                }
              }
            },
            "forwardBody": {
              "type": "object",
              "properties": {
                "maxSize": {
                  "type": "integer",
                  "format": "int32",
                  "minimum": 0,
                  "maximum": 2147483647
                }
              }
            }
          }
        },
        "rateLimit": {
          "type": "object",
          "required": [
            "requests",
            "per"
          ],
          "properties": {
            "requests": {
              "type": "integer",
              "format": "int32",
              "minimum": 1,
              "maximum": 1000000000
            },
            "per": {
              "type": "string",
              "pattern": "^([0-9]{1,5}(h|m|s|ms)){1,4}$"
            },
            "burst": {
              "type": "integer",
              "format": "int32",
              "minimum": 1,
              "maximum": 1000000000
            },
            "by": {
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
            },
            "exempt": {
              "type": "array",
              "maxItems": 20000,
              "x-kubernetes-list-type": "atomic",
              "items": {
                "type": "string",
                "maxLength": 64
              }
            },
            "scope": {
              "type": "string",
              "enum": [
                "Replica",
                "Gateway"
              ]
            }
          }
        },
        "concurrencyLimit": {
          "type": "object",
          "required": [
            "requests"
          ],
          "properties": {
            "requests": {
              "type": "integer",
              "format": "int32",
              "minimum": 1,
              "maximum": 1000000000
            },
            "by": {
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
            },
            "exempt": {
              "type": "array",
              "maxItems": 20000,
              "x-kubernetes-list-type": "atomic",
              "items": {
                "type": "string",
                "maxLength": 64
              }
            }
          }
        },
        "rewrite": {
          "type": "object",
          "required": [
            "pattern",
            "replacement"
          ],
          "properties": {
            "pattern": {
              "type": "string",
              "minLength": 1,
              "maxLength": 1024
            },
            "replacement": {
              "type": "string",
              "maxLength": 1024
            }
          }
        },
        "redirect": {
          "type": "object",
          "required": [
            "location"
          ],
          "properties": {
            "location": {
              "type": "string",
              "maxLength": 2048
            },
            "pattern": {
              "type": "string",
              "minLength": 1,
              "maxLength": 1024
            },
            "statusCode": {
              "type": "integer",
              "enum": [
                301,
                302,
                303,
                307,
                308
              ]
            }
          }
        },
        "directResponse": {
          "type": "object",
          "required": [
            "statusCode"
          ],
          "properties": {
            "statusCode": {
              "type": "integer",
              "format": "int32",
              "minimum": 200,
              "maximum": 599
            },
            "body": {
              "type": "string",
              "maxLength": 4096
            }
          }
        }
      }
    },
    "status": {
      "type": "object",
      "properties": {
        "parts": {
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
};
