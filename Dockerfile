ARG BASE_IMAGE=docker.io/library/node:24-slim

FROM ${BASE_IMAGE} AS dependencies
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund && rm -rf ~/.npm

FROM dependencies AS build
RUN npm install --include=dev --no-save --ignore-scripts --no-audit --no-fund
COPY . .
# Types are checked by `npm run lint`.
RUN node_modules/.bin/tsc --project tsconfig.build.json --noCheck

FROM dependencies
ENV NODE_ENV=production
# A number, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["node", "/app/dist/cli/main.js"]
COPY --from=build /app/dist dist
