apiVersion: apps/v1
kind: Deployment
metadata:
  name: beacon
spec:
  template:
    spec:
      serviceAccountName: beacon
      containers:
      - name: manager
        image: controller:latest
        command: [/manager]
