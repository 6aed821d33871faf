{{- if (.Values.operator.podDisruptionBudget).enabled }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "plimsoll.metadata" (list . "") | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.operator.podDisruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "plimsoll.selector" . | nindent 6 }}
{{- end }}
