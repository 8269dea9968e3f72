apiVersion: apps/v1
kind: Deployment
metadata:
  name: cubfn
  labels:
    app.kubernetes.io/name: cubfn
spec:
  # One replica holds the Channel's lease. The other is a standby that takes over when the lease ends.
  replicas: 2
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: cubfn
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cubfn
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than the bot's 30 s drain timeout, after which it releases the lease.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: cubfn
      containers:
        - name: cubfn
          image: cubfn
          args: [serve, --config, /etc/cubfn/cubfn.yaml, --listen, "0.0.0.0:8080", --log-format, json]
          envFrom:
            - configMapRef:
                name: cubfn-settings
          env:
            - name: CONFIGHUB_AUTH_PRIVATE_KEY
              valueFrom:
                secretKeyRef:
                  name: cubfn-key
                  key: key.jwk
            - name: CUBFN_CACHE_DIR
              value: /var/cache/cubfn
          ports:
            - name: http
              containerPort: 8080
          # The first start compiles every function for this node's processor.
          startupProbe:
            httpGet: {path: /internal/ok, port: http}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /internal/ok, port: http}
          readinessProbe:
            httpGet: {path: /internal/ready, port: http}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: policy, mountPath: /etc/cubfn, readOnly: true}
            - {name: cache, mountPath: /var/cache/cubfn}
      volumes:
        - name: policy
          configMap:
            name: cubfn-policy
        - name: cache
          emptyDir:
            sizeLimit: 512Mi
