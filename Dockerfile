ARG BASE_IMAGE=docker.io/library/node:24-slim
# Every command runs on the builder's own architecture, so a build for another needs no emulation.
ARG BUILD_IMAGE=${BASE_IMAGE}

FROM --platform=${BUILDPLATFORM} ${BUILD_IMAGE} AS installed
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund

FROM installed AS build
COPY . .
# Types are checked by `npm run lint`.
RUN node_modules/.bin/tsc --project tsconfig.build.json --noCheck

FROM installed AS dependencies
ARG TARGETARCH
# koffi has a package for each architecture, and npm's name for amd64 is x64.
RUN npm install --omit=dev --cpu="$(echo "$TARGETARCH" | sed s/amd64/x64/)" --no-save --ignore-scripts --no-audit --no-fund

FROM ${BASE_IMAGE}
WORKDIR /app
ENV NODE_ENV=production
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
COPY --from=dependencies /app .
COPY --from=build /app/dist dist
