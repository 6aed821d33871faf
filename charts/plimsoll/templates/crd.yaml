{{- /* A template, since Helm never upgrades a crds/ folder. Removing the CRD would delete every policy. */ -}}
{{- if .Values.crds.install }}
{{- $crd := .Files.Get "files/backendlbpolicy.yaml" | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- $_ := set $crd.metadata.annotations "argocd.argoproj.io/sync-options" "Prune=false,Delete=false" }}
{{- $_ := set $crd.metadata "labels" (merge $crd.metadata.labels (.Values.commonLabels | default dict)) }}
{{ toYaml $crd }}
{{- end }}
