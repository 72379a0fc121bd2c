# Needs the Prometheus Operator's custom resources.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - alerts.yaml
  - service-monitor.yaml

configMapGenerator:
  - name: baler-dashboard
    files: [baler.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      # Grafana's sidecar loads the ConfigMaps that have this label.
      labels: {grafana_dashboard: "1"}
