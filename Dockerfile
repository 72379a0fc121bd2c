# Baler as a native executable. The build needs 10 GB of memory; see docs/native.md.
FROM quay.io/quarkus/ubi9-quarkus-mandrel-builder-image:jdk-25 AS build
COPY --chown=quarkus:quarkus . /code
WORKDIR /code
ENV LC_ALL=C.UTF-8
RUN ./mvnw --batch-mode --no-transfer-progress -Dquick package -Dnative && mkdir target/empty

FROM quay.io/quarkus/ubi9-quarkus-micro-image:2.0
COPY --from=build /code/target/native/baler /usr/local/bin/baler
COPY --from=build --chown=10001:10001 /code/target/empty /var/lib/baler

# Baler writes to its working directory and to /tmp, so the root can be read-only.
USER 10001:10001
WORKDIR /var/lib/baler
EXPOSE 8080
ENTRYPOINT ["baler"]
CMD ["serve"]
