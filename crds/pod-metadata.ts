// The labels and annotations that the author of a Gateway or of its parameters cannot put on the proxies.

/** Selectors of the operator, the chart and the Deployment's controller rely on these. */
export const RESERVED_LABELS: readonly string[] = [
  'app.kubernetes.io/name',
  'app.kubernetes.io/component',
  'app.kubernetes.io/managed-by',
  'gateway.networking.k8s.io/gateway-name',
  'pod-template-hash',
];

/** Any admission webhook can give an annotation such a meaning, so this holds only the well-known ones. */
const PRIVILEGED_ANNOTATIONS = [
  // AppArmor, seccomp and sysctls
  /^([^/]+\.)?security\.(alpha|beta)\.kubernetes\.io\//,
  /^(openshift\.io\/required-scc$|io\.kubernetes\.cri|io\.katacontainers\.|dev\.gvisor\.|[^/]+\.cri-o\.io(\/|$))/,
  /^cni\.projectcalico\.org\/allowedSourcePrefixes$/,
  // The images, volumes and environment of injected containers
  /^sidecar\.istio\.io\/(proxyImage|userVolume|userVolumeMount|bootstrapOverride)$/,
  /^config\.linkerd\.io\/.+-image$/,
  /^vault\.hashicorp\.com\/agent-(image|extra-secret|(init-)?json-patch)$/,
  /^dapr\.io\/(sidecar-image|env|env-from-secret|volume-mounts(-rw)?)$/,
];

/** Whether it sets what only the release's values may: a pod's security settings, images, volumes or environment. */
export function isPrivilegedAnnotation(key: string): boolean {
  return PRIVILEGED_ANNOTATIONS.some((pattern) => pattern.test(key));
}
