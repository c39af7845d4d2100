# From the repository's root: docker build -f infra/Dockerfile -t headgate .
FROM node:24-bookworm AS build
WORKDIR /app
COPY . .
RUN npm ci --ignore-scripts && npm run prepare
# The bundle holds all but the root's own dependencies. This image has the compiler that SQLite may need.
RUN npm ci --ignore-scripts --omit=dev --workspaces=false && npm rebuild better-sqlite3

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json package.json
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN install -d -o 1000 -g 1000 -m 700 /data
ENV HEADGATE_HOST=0.0.0.0 HEADGATE_DATA_DIR=/data
USER 1000:1000
VOLUME /data
EXPOSE 8787
# Not through npm or a shell, so that SIGTERM reaches the server.
ENTRYPOINT ["node", "/app/dist/headgate.js"]
CMD ["serve"]
