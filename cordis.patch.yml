# One row mounts both halves: the host plugin and, in the web profile, the browser client.
- insert:
    - id: filesnap
      name: dsh-filesnap-timeline

# Headless dsh would send `/rewind` to the model and reject `--continue`, so for those the plugin runs in its place.
# The pattern is OUR_ARGUMENTS in host/entry/commands/headless-args.ts. The web profile has neither row, and skips both.
- id: headless-startup
  disabled: &ours !!js >-
    /^\s*(--json\s+)?(--session|--continue|\/rewind|\/redo)([\s=]|$)/.test(ctx.get('cmdlineArgs')?.get().join(' ') ?? '')
- id: headless-runner
  disabled: *ours
