# One pod at a time. A lone pod may go too, or its node could never be drained.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: baler
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: baler
