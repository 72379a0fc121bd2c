apiVersion: v1
kind: Service
metadata:
  name: baler
  labels:
    app.kubernetes.io/name: baler
spec:
  # Both kinds of pod, so that producers keep their address through a move to a cluster.
  selector:
    app.kubernetes.io/name: baler
  ports:
    - {name: http, port: 8080, targetPort: http}
