{{- with (.Values.dataplane.sessionPersistence).sharedSecret }}
apiVersion: v1
kind: Secret
metadata: {{- include "plimsoll.metadata" (list $ "-shared-secret") | nindent 2 }}
type: Opaque
data:
  key: {{ b64enc . | quote }}
{{- end }}
