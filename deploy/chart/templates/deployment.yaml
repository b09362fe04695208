apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "bowsprit.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # GitHub does not send a webhook twice, so a pod must be ready throughout an upgrade.
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "bowsprit.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "bowsprit.selector" . | nindent 8 }}
      annotations:
        checksum/config: {{ sha256sum .Values.config | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "bowsprit.name" . }}
      automountServiceAccountToken: false
      # The variables that Kubernetes sets for a Service named bowsprit would look like settings.
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations: {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: bowsprit
          image: {{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          env:
            - name: BOWSPRIT_CONFIG
              value: /etc/bowsprit/bowsprit.toml
            {{- range .Values.secret.settings }}
            - name: BOWSPRIT_{{ . | replace "." "__" | upper }}_FILE
              value: /etc/bowsprit/secrets/{{ splitList "." . | last }}
            {{- end }}
            {{- with .Values.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: 8080
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # Keeps answering until proxies have dropped this pod.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/bowsprit/bowsprit.toml, subPath: bowsprit.toml, readOnly: true}
            - {name: secrets, mountPath: /etc/bowsprit/secrets, readOnly: true}
            - {name: cache, mountPath: /var/lib/bowsprit}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap:
            name: {{ include "bowsprit.name" . }}
        - name: secrets
          secret:
            secretName: {{ .Values.secret.name | quote }}
            defaultMode: 288 # 0440
        - name: cache
          emptyDir:
            sizeLimit: {{ .Values.cacheSize }}
        - name: tmp
          emptyDir:
            sizeLimit: 1Gi
