{{/* Leaves room for the longest suffix within 63 characters. */}}
{{- define "plimsoll.fullname" -}}
{{- $name := ternary .Release.Name (printf "%s-plimsoll" .Release.Name) (contains "plimsoll" .Release.Name) -}}
{{- .Values.fullnameOverride | default $name | replace "." "-" | trunc 48 | trimSuffix "-" -}}
{{- end }}

{{- define "plimsoll.selector" -}}
app.kubernetes.io/name: plimsoll
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: operator
{{- end }}

{{/* The labels that the operator gives to every proxy pod. */}}
{{- define "plimsoll.proxySelector" -}}
app.kubernetes.io/name: plimsoll
app.kubernetes.io/component: proxy
{{- end }}

{{- define "plimsoll.labels" -}}
{{- $own := include "plimsoll.selector" . | fromYaml -}}
{{- $_ := set $own "app.kubernetes.io/version" .Chart.AppVersion -}}
{{- $_ := set $own "app.kubernetes.io/managed-by" .Release.Service -}}
{{- $_ := set $own "helm.sh/chart" (printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_") -}}
{{- merge $own (.Values.commonLabels | default dict) | toYaml -}}
{{- end }}

{{/* Takes the root context and a suffix for the name. */}}
{{- define "plimsoll.metadata" -}}
{{- $root := first . -}}
name: {{ include "plimsoll.fullname" $root }}{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- include "plimsoll.labels" $root | nindent 2 }}
{{- end }}

{{/* The kinds that Plimsoll defines, as a YAML list of group, version and plural. */}}
{{- define "plimsoll.kinds" -}}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $spec := ($.Files.Get $path | fromYaml).spec }}
- { group: {{ $spec.group }}, version: {{ (first $spec.versions).name }}, plural: {{ $spec.names.plural }} }
{{- end }}
{{- end }}

{{- define "plimsoll.image" -}}
{{- $image := .Values.image -}}
{{- $default := index .Chart.Annotations "plimsoll.dev/image" -}}
{{- $repository := $image.repository | default (splitList "@" $default | first) -}}
{{- if $image.digest -}}
{{ $repository }}@{{ $image.digest }}
{{- else if and (not $image.tag) (hasPrefix (print $repository "@") $default) -}}
{{ $default }}
{{- else -}}
{{ $repository }}:{{ $image.tag | default .Chart.AppVersion }}
{{- end -}}
{{- end }}

{{/* Empty unless cert-manager issues the certificate. */}}
{{- define "plimsoll.certManager" -}}
{{- $choice := toString .Values.certificates.certManager -}}
{{- if or (eq $choice "true") (and (eq $choice "auto") (.Capabilities.APIVersions.Has "cert-manager.io/v1")) -}}
true
{{- end -}}
{{- end }}

{{/* Where the operator's pods listen. `helm upgrade --reuse-values` may bring no ports. */}}
{{- define "plimsoll.ports" -}}
{{- $ports := merge (deepCopy (.Values.operator.ports | default dict)) (dict "webhook" 9443 "snapshots" 9444 "metrics" 19090) -}}
{{- range $name, $port := $ports }}{{ $_ := set $ports $name (int $port) }}{{ end -}}
{{- if ne (values $ports | uniq | len) 3 -}}
{{- fail "operator.ports: webhook, snapshots and metrics must be three different ports" -}}
{{- end -}}
{{- toYaml $ports -}}
{{- end }}

{{/* The operator's settings file, as operator/settings.ts reads it. It never holds a key. */}}
{{- define "plimsoll.settings" -}}
{{- $name := include "plimsoll.fullname" . -}}
{{- $key := .Values.dataplane.sessionPersistence | default dict -}}
{{- $dataplane := omit (deepCopy .Values.dataplane) "sessionPersistence" -}}
{{- $_ := set $dataplane "image" (include "plimsoll.image" .) -}}
{{- $_ := set $dataplane "imagePullPolicy" .Values.image.pullPolicy -}}
{{- $_ := set $dataplane "imagePullSecrets" (.Values.imagePullSecrets | default list) -}}
{{- if and ($dataplane.rateLimit).existingSecret (not ($dataplane.config.rate_limit).url) -}}
{{- fail "dataplane.rateLimit.existingSecret needs dataplane.config.rate_limit.url" -}}
{{- end -}}
{{- $secretHeader := regexFindAll "(?m)^[^#\\n].*" (.Files.Get "files/secret-headers.txt") -1 | join "|" -}}
{{- range $side, $headers := $dataplane.config.access_log_headers }}{{ range $headers -}}
{{- if regexMatch $secretHeader (lower .) -}}
{{- fail (printf "dataplane.config.access_log_headers.%s names %s, which carries credentials or sessions and is never logged; remove it" $side .) -}}
{{- end -}}
{{- end }}{{ end -}}
{{- with $key.sharedSecretFile }}
{{- $_ := set $dataplane.config "session_persistence" (dict "secret_key_file" .) -}}
{{- end -}}
namespace: {{ .Release.Namespace | quote }}
logLevel: {{ .Values.operator.logLevel }}
ports: {{- include "plimsoll.ports" . | nindent 2 }}
serviceName: {{ $name }}
leaseName: {{ $name }}
webhookConfigurationName: {{ $name }}
certificate:
  secretName: {{ $name }}-serving
  issuedSecretName: {{ $name }}-issued
  trustDelaySeconds: {{ .Values.certificates.trustDelaySeconds | int }}
{{- if $key.sharedSecret }}
sessionKey: { secretName: {{ $name }}-shared-secret, generate: false }
{{- else if $key.existingSecret }}
sessionKey: { secretName: {{ $key.existingSecret | quote }}, generate: false }
{{- else if not (dig "session_persistence" "secret_key_file" "" $dataplane.config) }}
sessionKey: { secretName: {{ $name }}-session-key, generate: true }
{{- end }}
dataplane: {{- toYaml $dataplane | nindent 2 }}
{{- end }}

{{/* What the operator's pods and the test's pod share. */}}
{{- define "plimsoll.podPlacement" -}}
{{- $fields := pick .Values.operator "priorityClassName" "nodeSelector" "tolerations" "affinity" -}}
{{- $_ := set $fields "imagePullSecrets" .Values.imagePullSecrets -}}
{{- $_ := set $fields "securityContext" .Values.operator.podSecurityContext -}}
enableServiceLinks: false
{{- range $field, $value := $fields }}
{{- if $value }}
{{ $field }}: {{- toYaml $value | nindent 2 }}
{{- end }}
{{- end }}
{{- end }}
