# Serves .tflite models by the Open Inference Protocol. From the project's root:
#   npm pack --pack-destination demos/service && docker build --tag flatrun demos/service
#   docker run --publish 127.0.0.1:8080:8080 --volume "$PWD/models:/models:ro" flatrun /models/m.tflite
FROM node:24-slim

WORKDIR /app
COPY flatrun-*.tgz ./
RUN npm install --prefix . --omit=dev --ignore-scripts ./flatrun-*.tgz && rm flatrun-*.tgz

# The image's user "node", by number, so that Kubernetes can tell that it is not root.
USER 1000
EXPOSE 8080
# Not through npx or a shell, which would keep SIGTERM from the server.
ENTRYPOINT ["/app/node_modules/.bin/flatrun", "serve", "--host", "0.0.0.0", "--port", "8080", "--json"]
