# What a standalone Baler and a cluster have in common.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - disruption-budget.yaml
  - service.yaml
  - service-account.yaml

patches:
  - path: pod.yaml
    target:
      kind: StatefulSet|Deployment
