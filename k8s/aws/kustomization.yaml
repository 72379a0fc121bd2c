# On EKS, the pods take this IAM role. Give it policy.json.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - patch: |
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: baler
        annotations:
          eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/baler
