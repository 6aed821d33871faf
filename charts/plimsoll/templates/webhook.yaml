{{- $name := include "plimsoll.fullname" . }}
{{- /* `helm template` sees no cluster, so the operator checks this too: see operator/other-release.ts. */}}
{{- if .Release.IsInstall }}
{{- range $other := (lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "").items }}
{{- range $other.webhooks }}
{{- $service := .clientConfig.service | default dict }}
{{- if and (eq .name "backendlbpolicies.plimsoll.dev") (ne (printf "%s/%s" $service.namespace $service.name) (printf "%s/%s" $.Release.Namespace $name)) }}
{{- $release := dig "labels" "app.kubernetes.io/instance" $other.metadata.name $other.metadata }}
{{- fail (printf "another release of Plimsoll is installed: %s in the namespace %s. Two would undo each other's changes to the same Gateways. Upgrade that one, or uninstall it first. If it is already gone, delete its ClusterRoleBinding and ValidatingWebhookConfiguration %s." $release $service.namespace $other.metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
  {{- if include "plimsoll.certManager" . }}
  annotations:
    # The operator then issues no certificate. It still writes the caBundle, which must hold two CAs during a change.
    plimsoll.dev/issuer: cert-manager
  {{- end }}
webhooks:
  # One webhook for all our kinds, so there is one caBundle. Releases recognise each other by its name.
  - name: backendlbpolicies.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
    # No caBundle: the operator fills it in, so that rendering gives the same output each time.
    clientConfig:
      service:
        name: {{ $name }}
        namespace: {{ .Release.Namespace | quote }}
        path: /validate
        port: 443
    rules:
      {{- range include "plimsoll.kinds" . | fromYamlArray }}
      - apiGroups: [{{ .group }}]
        apiVersions: [{{ .version }}]
        resources: [{{ .plural }}]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      {{- end }}
    matchConditions:
      # Labels and finalizers can then be edited while the webhook is down.
      - name: spec-changed
        expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
