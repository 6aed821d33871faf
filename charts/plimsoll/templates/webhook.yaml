{{- $name := include "plimsoll.fullname" . }}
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
      - apiGroups: [gateway.networking.k8s.io]
        apiVersions: [v1alpha2]
        resources: [backendlbpolicies]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      # Labels and finalizers can then be edited while the webhook is down.
      - name: spec-changed
        expression: request.operation != 'UPDATE' || object.?spec != oldObject.?spec
