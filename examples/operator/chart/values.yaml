image: registry.example.dev/beacon-operator
replicas: 1
leaderElection: true
tag: ""
