# On GKE, the pods act as this IAM service account. Give it role.yaml on the bucket.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  - patch: |
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: baler
        annotations:
          iam.gke.io/gcp-service-account: baler@my-project.iam.gserviceaccount.com
