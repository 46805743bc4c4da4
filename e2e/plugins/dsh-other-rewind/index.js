// A plugin that wants the same command.
export const inject = ['commands']

export function apply(ctx) {
  ctx.commands.register({
    name: 'rewind',
    description: 'Rewind',
    handler: () => ({ kind: 'success', text: 'Theirs.' }),
  })
}
