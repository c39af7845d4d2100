apiVersion: apps/v1
kind: Deployment
metadata: { name: headgate-decider }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: headgate-decider }
  template:
    metadata:
      labels: { app.kubernetes.io/name: headgate-decider }
    spec:
      containers:
        - name: headgate
          args: [serve, decider]
          env:
            - { name: HEADGATE_REDIS_URL, value: "rediss://redis.example.com:6379" }
            - { name: HEADGATE_REDIS_CA_FILE, value: /etc/headgate/redis/ca.crt }
            - { name: HEADGATE_REDIS_USERNAME, value: headgate }
            - { name: HEADGATE_REDIS_PASSWORD_FILE, value: /etc/headgate/redis/password }
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 2Gi }
          volumeMounts:
            - { name: redis, mountPath: /etc/headgate/redis, readOnly: true }
      volumes:
        - { name: data, emptyDir: {} }
        - { name: redis, secret: { secretName: headgate-redis, defaultMode: 288 } }
