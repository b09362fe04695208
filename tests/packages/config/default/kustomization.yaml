namespace: beacon-system
namePrefix: beacon-
resources:
- ../rbac
- ../manager
