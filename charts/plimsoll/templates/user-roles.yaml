{{- /* Kubernetes adds these rules to its own roles view, edit and admin. None of them may write a status. */ -}}
{{- if ne (toString (.Values.rbac).aggregateRoles) "false" }}
{{- $kinds := include "plimsoll.kinds" . | fromYamlArray }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "plimsoll.fullname" . }}-view
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: 'true'
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
    rbac.authorization.k8s.io/aggregate-to-admin: 'true'
rules:
  {{- range $kinds }}
  - apiGroups: [{{ .group }}]
    resources: [{{ .plural }}]
    verbs: [get, list, watch]
  - apiGroups: [{{ .group }}]
    resources: [{{ .plural }}/status]
    verbs: [get]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "plimsoll.fullname" . }}-edit
  labels: {{- include "plimsoll.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: 'true'
    rbac.authorization.k8s.io/aggregate-to-admin: 'true'
rules:
  {{- range $kinds }}
  - apiGroups: [{{ .group }}]
    resources: [{{ .plural }}]
    verbs: [create, update, patch, delete, deletecollection]
  {{- end }}
{{- end }}
