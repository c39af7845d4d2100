# For the services that a call waits on.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: headgate-front }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: headgate-front }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: headgate-decider }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: headgate-decider }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: headgate-recorder }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: headgate-recorder }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: headgate-approvals }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: headgate-approvals }
