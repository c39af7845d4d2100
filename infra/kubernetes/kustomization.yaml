# Headgate's six services, on a Kafka and a Redis that you provide. docs/operations.md lists the secrets to create.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: headgate

images:
  - { name: headgate, newName: registry.example.com/headgate, newTag: 0.1.0 }

configMapGenerator:
  - name: headgate
    literals:
      - HEADGATE_KAFKA_BROKERS=kafka-1.example.com:9093,kafka-2.example.com:9093,kafka-3.example.com:9093
      - HEADGATE_KAFKA_REPLICATION_FACTOR=3
      - HEADGATE_KAFKA_CA_FILE=/etc/headgate/kafka/ca.crt
      - HEADGATE_KAFKA_SASL_MECHANISM=SCRAM-SHA-512
      - HEADGATE_KAFKA_USERNAME=headgate
      - HEADGATE_KAFKA_PASSWORD_FILE=/etc/headgate/kafka/password
      - HEADGATE_TOPIC_PREFIX=headgate.
      - HEADGATE_PARTITIONS=8
      - HEADGATE_KEYRING_FILE=/etc/headgate/keyring/keyring.json
      - HEADGATE_METRICS_PORT=9464

resources: [front.yaml, decider.yaml, sinks.yaml, workers.yaml, disruption-budgets.yaml]

patches:
  - path: every-pod.yaml
    target: { kind: Deployment|StatefulSet }
