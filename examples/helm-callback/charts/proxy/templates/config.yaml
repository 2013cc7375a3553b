apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  upstream: {{ required "upstream must be the address to forward to" .Values.upstream | quote }}
