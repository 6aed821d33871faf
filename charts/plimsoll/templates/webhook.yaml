{{- $name := include "plimsoll.fullname" . }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
  {{- if include "plimsoll.certManager" . }}
  annotations:
    # This also tells the operator not to issue a certificate of its own.
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  - name: backendlbpolicies.plimsoll.dev
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
    # No caBundle: it is filled in the cluster, so that rendering gives the same output each time.
    clientConfig:
      service:
        name: {{ $name }}
        namespace: {{ .Release.Namespace | quote }}
        path: /validate
        port: 443
    rules:
      - apiGroups: [gateway.networking.k8s.io]
        apiVersions: [v1alpha2]
        resources: [backendlbpolicies]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      # Labels and finalizers can then be edited while the webhook is down.
      - name: spec-changed
        expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
