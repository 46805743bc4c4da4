- insert:
    - id: other-rewind
      name: dsh-other-rewind
