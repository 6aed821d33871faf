import { isPrivilegedAnnotation } from '../../crds/pod-metadata.ts';

/** Keys that only load balancers, DNS and certificate controllers, and deployment tools read, and never from a pod. */
const NOT_FOR_PODS = [
  /load-?balanc/i,
  /^(alpha\.)?service\.[^/]+\//,
  /^(external-dns|dns\.gardener|dns\.alpha)\.[^/]+\//,
  /^([^/]+\.)?(cert-manager\.io|metallb\.io|metallb\.universe\.tf|kube-vip\.io|purelb\.io|loxilb\.io)\//,
  /^(lbipam\.cilium\.io\/|io\.cilium\/lb-ipam-)/,
  /^cloud\.google\.com\/(app-protocols|backend-config|l4-rbs|neg|network-tier)$/,
  /^(oci\.oraclecloud\.com\/(oci-network-security-groups|security-rule-|node-label-)|kubernetes\.io\/elb\.)/,
  /^(kubernetes\.digitalocean\.com|kubernetes\.civo\.com|tailscale\.com)\//,
  /^(argocd\.argoproj\.io|meta\.helm\.sh|helm\.sh|[^/]+\.fluxcd\.io)\//,
];

/**
 * The infrastructure annotations to put on the pods, where a change causes a rollout. Unknown keys are included:
 * Gateway API asks for that, and sidecar injectors and network plugins read theirs only when a pod is created.
 */
export function annotationsForPods(annotations: Readonly<Record<string, string>> = {}): Record<string, string> {
  return Object.fromEntries(
    Object.entries(annotations).filter(
      ([key]) => !isPrivilegedAnnotation(key) && !NOT_FOR_PODS.some((rule) => rule.test(key)),
    ),
  );
}
