# Deploys termwise replicas that share one S3 bucket. Before `kubectl apply -f`, set the image, the
# store, the region and the secrets.
apiVersion: v1
kind: Secret
metadata:
  name: termwise
stringData:
  # The server fails to start if the token contains spaces. Generate one with `openssl rand -hex 16`.
  TERMWISE_ADMIN_TOKEN: replace this with a long random token
  # Remove both AWS credentials if the pods have an IAM role.
  AWS_ACCESS_KEY_ID: replace this
  AWS_SECRET_ACCESS_KEY: replace this
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: termwise
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: termwise
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: termwise
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      # Service links would inject TERMWISE_* environment variables, which the server reads as settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # The grace period covers the preStop delay, drain_seconds and a safety margin.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: termwise
      containers:
        - name: termwise
          image: termwise:0.1.0
          ports:
            - name: http
              containerPort: 8080
          envFrom:
            - secretRef:
                name: termwise
          env:
            - name: TERMWISE_STORE
              value: s3://your-bucket/termwise
            - name: AWS_REGION
              value: us-east-1
            - name: TERMWISE_LOG_FORMAT
              value: json
          # Training may use half of the memory limit. There is no CPU limit, because training
          # would exhaust the CPU quota, and predictions would be throttled too.
          resources:
            requests:
              cpu: "1"
              memory: 4Gi
            limits:
              memory: 4Gi
          startupProbe:
            httpGet:
              path: /health
              port: http
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet:
              path: /health
              port: http
          readinessProbe:
            httpGet:
              path: /ready
              port: http
            periodSeconds: 5
          lifecycle:
            # Requests still arrive until the endpoint removal has propagated to every node.
            preStop:
              sleep:
                seconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: uploads
              mountPath: /tmp
      volumes:
        - name: uploads
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: termwise
spec:
  selector:
    app.kubernetes.io/name: termwise
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: termwise
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: termwise
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 70
