apiVersion: apps/v1
kind: Deployment
metadata: { name: headgate-recorder }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: headgate-recorder }
  template:
    metadata:
      labels: { app.kubernetes.io/name: headgate-recorder }
    spec:
      containers:
        - name: headgate
          args: [serve, recorder]
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
      volumes:
        - { name: data, emptyDir: {} }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: headgate-approvals }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: headgate-approvals }
  template:
    metadata:
      labels: { app.kubernetes.io/name: headgate-approvals }
    spec:
      containers:
        - name: headgate
          args: [serve, approvals]
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
      volumes:
        - { name: data, emptyDir: {} }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: headgate-replay }
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: headgate-replay }
  template:
    metadata:
      labels: { app.kubernetes.io/name: headgate-replay }
    spec:
      containers:
        - name: headgate
          args: [serve, replay]
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 3Gi }
      volumes:
        - { name: data, emptyDir: {} }
