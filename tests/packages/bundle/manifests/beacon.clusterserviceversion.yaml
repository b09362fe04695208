apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: beacon.v1.0.0
  namespace: placeholder
spec:
  installModes:
  - {type: OwnNamespace, supported: false}
  - {type: AllNamespaces, supported: true}
  install:
    strategy: deployment
    spec:
      permissions:
      - rules:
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
        serviceAccountName: beacon
      deployments:
      - name: beacon
        spec:
          template:
            spec:
              serviceAccountName: beacon
              containers:
              - name: manager
                image: example.dev/beacon:v1.0.0
                command: [/manager]
