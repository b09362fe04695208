apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
- apiGroups: [example.dev]
  resources: [beacons]
  verbs: [list, watch]
- apiGroups: [example.dev]
  resources: [beacons/finalizers, beacons/status]
  verbs: [update]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch, create, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
