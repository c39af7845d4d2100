# What all the workloads share. Kustomize ignores this patch's kind and name.
apiVersion: apps/v1
kind: Deployment
metadata: { name: every-pod }
spec:
  # A pod is ready once it has joined its group. This gives it time to restore before the next one goes.
  minReadySeconds: 10
  template:
    metadata:
      labels: { app.kubernetes.io/part-of: headgate }
    spec:
      # Otherwise a Service named headgate would set HEADGATE_PORT to tcp://...
      enableServiceLinks: false
      automountServiceAccountToken: false
      # The drain, and the 45 s that a stop may take.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/part-of: headgate }
          matchLabelKeys: [app.kubernetes.io/name]
      containers:
        - name: headgate
          image: headgate
          envFrom:
            - configMapRef: { name: headgate }
          ports:
            - { name: metrics, containerPort: 9464 }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
            - { name: keyring, mountPath: /etc/headgate/keyring, readOnly: true }
            - { name: kafka, mountPath: /etc/headgate/kafka, readOnly: true }
      volumes:
        - { name: tmp, emptyDir: {} }
        # 288 is mode 0440.
        - { name: keyring, secret: { secretName: headgate-keyring, defaultMode: 288 } }
        - { name: kafka, secret: { secretName: headgate-kafka, defaultMode: 288 } }
