// A plugin that uses `ctx.filesnap`. `/use {method, args, id?}` calls it with the agent, or with that session id.
export const inject = ['filesnap', 'commands']

export function apply(ctx) {
  const heard = []
  ctx.on('filesnap/restored', ({ restore }) => {
    heard.push(restore.kind)
    throw new Error('A listener that fails')
  })
  ctx.commands.register({
    name: 'heard',
    description: 'List the restores that were announced',
    handler: () => ({ kind: 'success', text: heard.join(' ') }),
  })
  ctx.commands.register({
    name: 'use',
    description: 'Call the filesnap service',
    input: { hint: '<json>' },
    async handler({ agent, rawInput }) {
      const { method, id, args } = JSON.parse(rawInput)
      return { kind: 'success', text: JSON.stringify(await ctx.filesnap[method](id ?? agent, ...args)) }
    },
  })
}
