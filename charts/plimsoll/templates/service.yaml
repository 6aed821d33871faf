apiVersion: v1
kind: Service
metadata: {{- include "plimsoll.metadata" (list . "") | nindent 2 }}
spec:
  selector: {{- include "plimsoll.selector" . | nindent 4 }}
  ports:
    - { name: webhook, port: 443, targetPort: webhook }
    - { name: snapshots, port: 9444, targetPort: snapshots }
    - { name: metrics, port: 19090, targetPort: metrics }
