image:
  # Build deploy/Dockerfile, push it to your registry and name it here.
  repository: bowsprit
  # The chart's appVersion if empty.
  tag: ""
  pullSecrets: []

# Replicas are identical, and share the database.
replicas: 1

# The text of bowsprit.toml: --set-file config=bowsprit.toml
config: ""

secret:
  # A Secret that you create. It is mounted as `secrets/` beside the config.
  name: bowsprit
  # The settings to read from it. Each one's key is the last part of its name: `private_key` for `github.private_key`.
  settings:
    - database_url
    - github.private_key
    - github.webhook_secret

# More variables for the container, as in a pod's `env`.
env: []

serviceAccount:
  # For instance iam.gke.io/gcp-service-account.
  annotations: {}

ingress:
  # No Ingress is made if empty.
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # Who may connect, as in an ingress rule's `from`. Anyone if empty.
  from: []
  database:
    port: 5432
    # Where it is, as in an egress rule's `to`. Anywhere if empty.
    to: []
  # Lets Workload Identity on GKE fetch its tokens.
  gkeMetadataServer: false
  # More egress rules, for a proxy or an Enterprise Server at a private address.
  extraEgress: []

# A chart's render is capped at 512 MiB, and several run at once.
resources:
  requests:
    cpu: 100m
    memory: 256Mi
  limits:
    cpu: "2"
    memory: 2Gi

# For git's objects and rendered charts.
cacheSize: 10Gi

# On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

podAnnotations: {}
nodeSelector: {}
tolerations: []
