apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector: { shop: {{ .Release.Name | quote }} }
  ports: [{ port: 80, targetPort: {{ .Values.port }} }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: { shop: {{ .Release.Name | quote }} }
  template:
    metadata:
      labels: { shop: {{ .Release.Name | quote }} }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: shop
          image: {{ .Values.image }}
          readinessProbe: { periodSeconds: 1, httpGet: { port: {{ .Values.port }} } }
