# A StatefulSet, because the spool of degraded answers must outlast the pod.
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: headgate-front }
spec:
  replicas: 2
  serviceName: headgate-front
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: headgate-front }
  template:
    metadata:
      labels: { app.kubernetes.io/name: headgate-front }
    spec:
      containers:
        - name: headgate
          args: [serve, front]
          env:
            - { name: HEADGATE_DRAIN_MS, value: "10000" }
            - { name: HEADGATE_ADMIN_KEY_FILE, value: /etc/headgate/keys/admin }
            - { name: HEADGATE_RUNTIME_KEY_FILE, value: /etc/headgate/keys/runtime }
          ports:
            - { name: http, containerPort: 8787 }
          # A new front joins the Service only once a call can be decided. After that an outage must not take it out.
          startupProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: "/readyz?degraded=ok", port: http }
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 1Gi }
          volumeMounts:
            - { name: keys, mountPath: /etc/headgate/keys, readOnly: true }
      volumes:
        - { name: keys, secret: { secretName: headgate-keys, defaultMode: 288 } }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
---
apiVersion: v1
kind: Service
metadata: { name: headgate }
spec:
  selector: { app.kubernetes.io/name: headgate-front }
  ports:
    - { name: http, port: 8787, targetPort: http }
