// Generated from crds/gatewayparameters.yaml by `npm run generate`. Do not edit.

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
    "status": {
      "type": "object",
      "properties": {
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
    },
    "spec": {
      "type": "object",
      "properties": {
        "replicas": {
          "type": "integer",
          "nullable": true,
          "minimum": 0,
          "maximum": 2147483647
        },
        "autoscaling": {
          "type": "object",
          "properties": {
            "enabled": {
              "type": "boolean"
            },
            "minReplicas": {
              "type": "integer",
              "minimum": 1,
              "maximum": 2147483647
            },
            "maxReplicas": {
              "type": "integer",
              "minimum": 1,
              "maximum": 2147483647
            },
            "targetCPUUtilizationPercentage": {
              "type": "integer",
              "minimum": 1,
              "maximum": 2147483647
            }
          }
        },
        "podDisruptionBudget": {
          "type": "object",
          "properties": {
            "enabled": {
              "type": "boolean"
            },
            "maxUnavailable": {
              "anyOf": [
                {
                  "type": "integer"
                },
                {
                  "type": "string"
                }
              ],
              "x-kubernetes-int-or-string": true
            }
          }
        },
        "service": {
          "type": "object",
          "properties": {
            "type": {
              "type": "string",
              "enum": [
                "LoadBalancer",
                "NodePort",
                "ClusterIP"
              ]
            },
            "externalTrafficPolicy": {
              "type": "string",
              "enum": [
                "Local",
                "Cluster"
              ]
            },
            "labels": {
              "type": "object",
              "nullable": true,
              "additionalProperties": {
                "type": "string",
                "nullable": true
              }
            },
            "annotations": {
              "type": "object",
              "nullable": true,
              "additionalProperties": {
                "type": "string",
                "nullable": true
              }
            },
            "loadBalancerClass": {
              "type": "string",
              "maxLength": 317
            },
            "loadBalancerSourceRanges": {
              "type": "array",
              "items": {
                "type": "string"
              }
            },
            "ipFamilyPolicy": {
              "type": "string",
              "enum": [
                "",
                "SingleStack",
                "PreferDualStack",
                "RequireDualStack"
              ]
            }
          }
        },
        "resources": {
          "type": "object",
          "nullable": true,
          "properties": {
            "requests": {
              "type": "object",
              "nullable": true,
              "additionalProperties": {
                "x-kubernetes-preserve-unknown-fields": true
              }
            },
            "limits": {
              "type": "object",
              "nullable": true,
              "additionalProperties": {
                "x-kubernetes-preserve-unknown-fields": true
              }
            }
          }
        },
        "nodeSelector": {
          "type": "object",
          "nullable": true,
          "additionalProperties": {
            "type": "string",
            "nullable": true
          }
        },
        "tolerations": {
          "type": "array",
          "items": {
            "type": "object",
            "properties": {
              "key": {
                "type": "string"
              },
              "operator": {
                "type": "string",
                "enum": [
                  "",
                  "Equal",
                  "Exists"
                ]
              },
              "value": {
                "type": "string"
              },
              "effect": {
                "type": "string",
                "enum": [
                  "",
                  "NoSchedule",
                  "PreferNoSchedule",
                  "NoExecute"
                ]
              },
              "tolerationSeconds": {
                "type": "integer"
              }
            }
          }
        },
        "affinity": {
          "type": "object",
          "nullable": true,
          "properties": {
            "nodeAffinity": {
              "type": "object",
              "nullable": true,
              "properties": {
                "requiredDuringSchedulingIgnoredDuringExecution": {
                  "type": "object",
                  "required": [
                    "nodeSelectorTerms"
                  ],
                  "properties": {
                    "nodeSelectorTerms": {
                      "type": "array",
                      "minItems": 1,
                      "items": {
                        "type": "object",
                        "properties": {
                          "matchExpressions": {
                            "type": "array",
                            "items": {
                              "type": "object",
                              "required": [
                                "key",
                                "operator"
                              ],
                              "properties": {
                                "key": {
                                  "type": "string"
                                },
                                "operator": {
                                  "type": "string",
                                  "enum": [
                                    "In",
                                    "NotIn",
                                    "Exists",
                                    "DoesNotExist",
                                    "Gt",
                                    "Lt"
                                  ]
                                },
                                "values": {
                                  "type": "array",
                                  "items": {
                                    "type": "string"
                                  }
                                }
                              }
                            }
                          },
                          "matchFields": {
                            "type": "array",
                            "items": {
                              "type": "object",
                              "required": [
                                "key",
                                "operator"
                              ],
                              "properties": {
                                "key": {
                                  "type": "string"
                                },
                                "operator": {
                                  "type": "string",
                                  "enum": [
                                    "In",
                                    "NotIn",
                                    "Exists",
                                    "DoesNotExist",
                                    "Gt",
                                    "Lt"
                                  ]
                                },
                                "values": {
                                  "type": "array",
                                  "items": {
                                    "type": "string"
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
                "preferredDuringSchedulingIgnoredDuringExecution": {
                  "type": "array",
                  "items": {
                    "type": "object",
                    "required": [
                      "weight",
                      "preference"
                    ],
                    "properties": {
                      "weight": {
                        "type": "integer",
                        "minimum": 1,
                        "maximum": 100
                      },
                      "preference": {
                        "type": "object",
                        "properties": {
                          "matchExpressions": {
                            "type": "array",
                            "items": {
                              "type": "object",
                              "required": [
                                "key",
                                "operator"
                              ],
                              "properties": {
                                "key": {
                                  "type": "string"
                                },
                                "operator": {
                                  "type": "string",
                                  "enum": [
                                    "In",
                                    "NotIn",
                                    "Exists",
                                    "DoesNotExist",
                                    "Gt",
                                    "Lt"
                                  ]
                                },
                                "values": {
                                  "type": "array",
                                  "items": {
                                    "type": "string"
                                  }
                                }
                              }
                            }
                          },
                          "matchFields": {
                            "type": "array",
                            "items": {
                              "type": "object",
                              "required": [
                                "key",
                                "operator"
                              ],
                              "properties": {
                                "key": {
                                  "type": "string"
                                },
                                "operator": {
                                  "type": "string",
                                  "enum": [
                                    "In",
                                    "NotIn",
                                    "Exists",
                                    "DoesNotExist",
                                    "Gt",
                                    "Lt"
                                  ]
                                },
                                "values": {
                                  "type": "array",
                                  "items": {
                                    "type": "string"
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
              }
            },
            "podAffinity": {
              "type": "object",
              "nullable": true,
              "properties": {
                "requiredDuringSchedulingIgnoredDuringExecution": {
                  "type": "array",
                  "items": {
                    "type": "object",
                    "required": [
                      "topologyKey"
                    ],
                    "properties": {
                      "topologyKey": {
                        "type": "string",
                        "minLength": 1
                      },
                      "labelSelector": {
                        "type": "object",
                        "properties": {
                          "matchLabels": {
                            "type": "object",
                            "additionalProperties": {
                              "type": "string"
                            }
                          },
                          "matchExpressions": {
                            "type": "array",
                            "items": {
                              "type": "object",
                              "required": [
                                "key",
                                "operator"
                              ],
                              "properties": {
                                "key": {
                                  "type": "string"
                                },
                                "operator": {
                                  "type": "string",
                                  "enum": [
                                    "In",
                                    "NotIn",
                                    "Exists",
                                    "DoesNotExist"
                                  ]
                                },
                                "values": {
                                  "type": "array",
                                  "items": {
                                    "type": "string"
                                  }
                                }
                              }
                            }
                          }
                        }
                      },
                      "namespaceSelector": {
                        "type": "object",
                        "properties": {
                          "matchLabels": {
                            "type": "object",
                            "additionalProperties": {
                              "type": "string"
                            }
                          },
                          "matchExpressions": {
                            "type": "array",
                            "items": {
                              "type": "object",
                              "required": [
                                "key",
                                "operator"
                              ],
                              "properties": {
                                "key": {
                                  "type": "string"
                                },
                                "operator": {
                                  "type": "string",
                                  "enum": [
                                    "In",
                                    "NotIn",
                                    "Exists",
                                    "DoesNotExist"
                                  ]
                                },
                                "values": {
                                  "type": "array",
                                  "items": {
                                    "type": "string"
                                  }
                                }
                              }
                            }
                          }
                        }
                      },
                      "namespaces": {
                        "type": "array",
                        "items": {
                          "type": "string"
                        }
                      },
                      "matchLabelKeys": {
                        "type": "array",
                        "items": {
                          "type": "string"
                        }
                      },
                      "mismatchLabelKeys": {
                        "type": "array",
                        "items": {
                          "type": "string"
                        }
                      }
                    }
                  }
                },
                "preferredDuringSchedulingIgnoredDuringExecution": {
                  "type": "array",
                  "items": {
                    "type": "object",
                    "required": [
                      "weight",
                      "podAffinityTerm"
                    ],
                    "properties": {
                      "weight": {
                        "type": "integer",
                        "minimum": 1,
                        "maximum": 100
                      },
                      "podAffinityTerm": {
                        "type": "object",
                        "required": [
                          "topologyKey"
                        ],
                        "properties": {
                          "topologyKey": {
                            "type": "string",
                            "minLength": 1
                          },
                          "labelSelector": {
                            "type": "object",
                            "properties": {
                              "matchLabels": {
                                "type": "object",
                                "additionalProperties": {
                                  "type": "string"
                                }
                              },
                              "matchExpressions": {
                                "type": "array",
                                "items": {
                                  "type": "object",
                                  "required": [
                                    "key",
                                    "operator"
                                  ],
                                  "properties": {
                                    "key": {
                                      "type": "string"
                                    },
                                    "operator": {
                                      "type": "string",
                                      "enum": [
                                        "In",
                                        "NotIn",
                                        "Exists",
                                        "DoesNotExist"
                                      ]
                                    },
                                    "values": {
                                      "type": "array",
                                      "items": {
                                        "type": "string"
                                      }
                                    }
                                  }
                                }
                              }
                            }
                          },
                          "namespaceSelector": {
                            "type": "object",
                            "properties": {
                              "matchLabels": {
                                "type": "object",
                                "additionalProperties": {
                                  "type": "string"
                                }
                              },
                              "matchExpressions": {
                                "type": "array",
                                "items": {
                                  "type": "object",
                                  "required": [
                                    "key",
                                    "operator"
                                  ],
                                  "properties": {
                                    "key": {
                                      "type": "string"
                                    },
                                    "operator": {
                                      "type": "string",
                                      "enum": [
                                        "In",
                                        "NotIn",
                                        "Exists",
                                        "DoesNotExist"
                                      ]
                                    },
                                    "values": {
                                      "type": "array",
                                      "items": {
                                        "type": "string"
                                      }
                                    }
                                  }
                                }
                              }
                            }
                          },
                          "namespaces": {
                            "type": "array",
                            "items": {
                              "type": "string"
                            }
                          },
                          "matchLabelKeys": {
                            "type": "array",
                            "items": {
                              "type": "string"
                            }
                          },
                          "mismatchLabelKeys": {
                            "type": "array",
                            "items": {
                              "type": "string"
                            }
                          }
                        }
                      }
                    }
                  }
                }
              }
            },
            "podAntiAffinity": {
              "type": "object",
              "nullable": true,
              "properties": {
                "requiredDuringSchedulingIgnoredDuringExecution": {
                  "type": "array",
                  "items": {
                    "type": "object",
                    "required": [
                      "topologyKey"
                    ],
                    "properties": {
                      "topologyKey": {
                        "type": "string",
                        "minLength": 1
                      },
                      "labelSelector": {
                        "type": "object",
                        "properties": {
                          "matchLabels": {
                            "type": "object",
                            "additionalProperties": {
                              "type": "string"
                            }
                          },
                          "matchExpressions": {
                            "type": "array",
                            "items": {
                              "type": "object",
                              "required": [
                                "key",
                                "operator"
                              ],
                              "properties": {
                                "key": {
                                  "type": "string"
                                },
                                "operator": {
                                  "type": "string",
                                  "enum": [
                                    "In",
                                    "NotIn",
                                    "Exists",
                                    "DoesNotExist"
                                  ]
                                },
                                "values": {
                                  "type": "array",
                                  "items": {
                                    "type": "string"
                                  }
                                }
                              }
                            }
                          }
                        }
                      },
                      "namespaceSelector": {
                        "type": "object",
                        "properties": {
                          "matchLabels": {
                            "type": "object",
                            "additionalProperties": {
                              "type": "string"
                            }
                          },
                          "matchExpressions": {
                            "type": "array",
                            "items": {
                              "type": "object",
                              "required": [
                                "key",
                                "operator"
                              ],
                              "properties": {
                                "key": {
                                  "type": "string"
                                },
                                "operator": {
                                  "type": "string",
                                  "enum": [
                                    "In",
                                    "NotIn",
                                    "Exists",
                                    "DoesNotExist"
                                  ]
                                },
                                "values": {
                                  "type": "array",
                                  "items": {
                                    "type": "string"
                                  }
                                }
                              }
                            }
                          }
                        }
                      },
                      "namespaces": {
                        "type": "array",
                        "items": {
                          "type": "string"
                        }
                      },
                      "matchLabelKeys": {
                        "type": "array",
                        "items": {
                          "type": "string"
                        }
                      },
                      "mismatchLabelKeys": {
                        "type": "array",
                        "items": {
                          "type": "string"
                        }
                      }
                    }
                  }
                },
                "preferredDuringSchedulingIgnoredDuringExecution": {
                  "type": "array",
                  "items": {
                    "type": "object",
                    "required": [
                      "weight",
                      "podAffinityTerm"
                    ],
                    "properties": {
                      "weight": {
                        "type": "integer",
                        "minimum": 1,
                        "maximum": 100
                      },
                      "podAffinityTerm": {
                        "type": "object",
                        "required": [
                          "topologyKey"
                        ],
                        "properties": {
                          "topologyKey": {
                            "type": "string",
                            "minLength": 1
                          },
                          "labelSelector": {
                            "type": "object",
                            "properties": {
                              "matchLabels": {
                                "type": "object",
                                "additionalProperties": {
                                  "type": "string"
                                }
                              },
                              "matchExpressions": {
                                "type": "array",
                                "items": {
                                  "type": "object",
                                  "required": [
                                    "key",
                                    "operator"
                                  ],
                                  "properties": {
                                    "key": {
                                      "type": "string"
                                    },
                                    "operator": {
                                      "type": "string",
                                      "enum": [
                                        "In",
                                        "NotIn",
                                        "Exists",
                                        "DoesNotExist"
                                      ]
                                    },
                                    "values": {
                                      "type": "array",
                                      "items": {
                                        "type": "string"
                                      }
                                    }
                                  }
                                }
                              }
                            }
                          },
                          "namespaceSelector": {
                            "type": "object",
                            "properties": {
                              "matchLabels": {
                                "type": "object",
                                "additionalProperties": {
                                  "type": "string"
                                }
                              },
                              "matchExpressions": {
                                "type": "array",
                                "items": {
                                  "type": "object",
                                  "required": [
                                    "key",
                                    "operator"
                                  ],
                                  "properties": {
                                    "key": {
                                      "type": "string"
                                    },
                                    "operator": {
                                      "type": "string",
                                      "enum": [
                                        "In",
                                        "NotIn",
                                        "Exists",
                                        "DoesNotExist"
                                      ]
                                    },
                                    "values": {
                                      "type": "array",
                                      "items": {
                                        "type": "string"
                                      }
                                    }
                                  }
                                }
                              }
                            }
                          },
                          "namespaces": {
                            "type": "array",
                            "items": {
                              "type": "string"
                            }
                          },
                          "matchLabelKeys": {
                            "type": "array",
                            "items": {
                              "type": "string"
                            }
                          },
                          "mismatchLabelKeys": {
                            "type": "array",
                            "items": {
                              "type": "string"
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
        },
        "topologySpreadConstraints": {
          "type": "array",
          "items": {
            "type": "object",
            "required": [
              "maxSkew",
              "topologyKey",
              "whenUnsatisfiable"
            ],
            "properties": {
              "maxSkew": {
                "type": "integer",
                "minimum": 1,
                "maximum": 2147483647
              },
              "topologyKey": {
                "type": "string",
                "minLength": 1
              },
              "whenUnsatisfiable": {
                "type": "string",
                "enum": [
                  "DoNotSchedule",
                  "ScheduleAnyway"
                ]
              },
              "labelSelector": {
                "type": "object",
                "properties": {
                  "matchLabels": {
                    "type": "object",
                    "additionalProperties": {
                      "type": "string"
                    }
                  },
                  "matchExpressions": {
                    "type": "array",
                    "items": {
                      "type": "object",
                      "required": [
                        "key",
                        "operator"
                      ],
                      "properties": {
                        "key": {
                          "type": "string"
                        },
                        "operator": {
                          "type": "string",
                          "enum": [
                            "In",
                            "NotIn",
                            "Exists",
                            "DoesNotExist"
                          ]
                        },
                        "values": {
                          "type": "array",
                          "items": {
                            "type": "string"
                          }
                        }
                      }
                    }
                  }
                }
              },
              "matchLabelKeys": {
                "type": "array",
                "items": {
                  "type": "string"
                }
              },
              "minDomains": {
                "type": "integer",
                "minimum": 1,
                "maximum": 2147483647
              },
              "nodeAffinityPolicy": {
                "type": "string",
                "enum": [
                  "Honor",
                  "Ignore"
                ]
              },
              "nodeTaintsPolicy": {
                "type": "string",
                "enum": [
                  "Honor",
                  "Ignore"
                ]
              }
            }
          }
        },
        "podLabels": {
          "type": "object",
          "nullable": true,
          "additionalProperties": {
            "type": "string",
            "nullable": true
          }
        },
        "podAnnotations": {
          "type": "object",
          "nullable": true,
          "additionalProperties": {
            "type": "string",
            "nullable": true
          }
        },
        "config": {
          "type": "object",
          "properties": {
            "workers": {
              "type": "integer",
              "minimum": 1,
              "maximum": 256
            },
            "circuit_breaker": {
              "type": "object",
              "properties": {
                "max_inflight_requests": {
                  "type": "integer",
                  "minimum": 0,
                  "maximum": 2147483647
                }
              }
            },
            "rate_limit": {
              "type": "object",
              "properties": {
                "url": {
                  "type": "string",
                  "maxLength": 512,
                  "pattern": "^((redis|valkey)s?://([-._~a-zA-Z0-9]+@)?([-._a-zA-Z0-9]+|\\[[0-9a-fA-F:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[0-9]{0,5})?)?$"
                },
                "timeout_ms": {
                  "type": "integer",
                  "minimum": 1,
                  "maximum": 60000
                }
              }
            },
            "trusted_proxies": {
              "type": "array",
              "items": {
                "type": "string",
                "pattern": "^([0-9]{1,3}(\\.[0-9]{1,3}){3}|[0-9a-fA-F.]*:[0-9a-fA-F:.]+)(/[0-9]{1,3})?$"
              }
            },
            "transport": {
              "enum": [
                "direct",
                "node"
              ],
              "type": "string"
            },
            "proxy_protocol": {
              "type": "boolean"
            },
            "access_log": {
              "type": "boolean"
            },
            "access_log_headers": {
              "type": "object",
              "properties": {
                "request": {
                  "type": "array",
                  "maxItems": 16,
                  "items": {
                    "type": "string",
                    "pattern": "^[-_.a-zA-Z0-9]{1,128}$"
                  }
                },
                "response": {
                  "type": "array",
                  "maxItems": 16,
                  "items": {
                    "type": "string",
                    "pattern": "^[-_.a-zA-Z0-9]{1,128}$"
                  }
                }
              }
            },
            "request_id": {
              "type": "boolean"
            },
            "tracing": {
              "type": "object",
              "properties": {
                "sample_ratio": {
                  "type": "number",
                  "minimum": 0,
                  "maximum": 1
                }
              }
            },
            "zone": {
              "type": "string"
            },
            "request_metrics": {
              "type": "boolean"
            },
            "shutdown": {
              "type": "object",
              "properties": {
                "delay_seconds": {
                  "type": "integer",
                  "minimum": 0,
                  "maximum": 86400
                },
                "drain_seconds": {
                  "type": "integer",
                  "minimum": 0,
                  "maximum": 86400
                }
              }
            },
            "log_level": {
              "enum": [
                "debug",
                "info",
                "warn",
                "error",
                "silent"
              ],
              "type": "string"
            }
          }
        }
      }
    }
  }
};
