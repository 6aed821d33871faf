apiVersion: v1
kind: ConfigMap
metadata: {{- include "plimsoll.metadata" (list . "") | nindent 2 }}
data:
  operator.yaml: | {{- include "plimsoll.settings" . | nindent 4 }}
