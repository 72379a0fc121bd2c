# It follows CPU and not Kafka's lag, which also counts events that only wait for their file to fill.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: baler
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: baler}
  minReplicas: 2
  # No more than log-topic.partitions, since a further pod would have nothing to read.
  maxReplicas: 12
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 80}
  # Slowly: a hand-over reads again what waited, which costs CPU and restarts its max-age.
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 180
      policies: [{type: Pods, value: 2, periodSeconds: 300}]
    scaleDown:
      stabilizationWindowSeconds: 1800
      policies: [{type: Pods, value: 1, periodSeconds: 1800}]
