# The audit index can be rebuilt from the log. The volume spares each new pod that wait.
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: headgate-sinks }
spec:
  replicas: 1
  serviceName: headgate-sinks
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: headgate-sinks }
  template:
    metadata:
      labels: { app.kubernetes.io/name: headgate-sinks }
    spec:
      containers:
        - name: headgate
          args: [serve, sinks]
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 3Gi }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 50Gi }
