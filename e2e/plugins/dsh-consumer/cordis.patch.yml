- insert:
    - id: consumer
      name: dsh-consumer
