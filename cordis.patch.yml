# One row mounts both halves: the host plugin and, in the web profile, the browser client.
- insert:
    - id: filesnap
      name: dsh-filesnap-timeline
