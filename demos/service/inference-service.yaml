# flatrun as a KServe predictor. Set the image, the storage and the model's file.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: mobilenet
spec:
  predictor:
    minReplicas: 2
    maxReplicas: 10
    # In seconds. Knative gives a pod as long to stop, so it must be longer than --grace-ms.
    timeout: 30
    containers:
      - name: kserve-container
        image: registry.example.com/flatrun:0.1.0
        # As many workers as CPUs in the limit.
        args: [/mnt/models/mobilenet.tflite, --workers, "2"]
        env:
          # KServe copies this folder to /mnt/models.
          - name: STORAGE_URI
            value: s3://example-bucket/mobilenet
          - name: PROTOCOL
            value: v2
        ports:
          - containerPort: 8080
            protocol: TCP
        readinessProbe:
          httpGet: { path: /v2/health/ready, port: 8080 }
        livenessProbe:
          httpGet: { path: /v2/health/live, port: 8080 }
          initialDelaySeconds: 30
        resources:
          requests: { cpu: "2", memory: 1Gi }
          limits: { cpu: "2", memory: 1Gi }
        securityContext:
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
