import type { Context } from '@deepseek-ai/cordis'

export type AnswerComposer = (
  session: string,
  name: 'rewind' | 'redo',
  line: string,
  signal?: AbortSignal,
) => Promise<{ kind: 'success' | 'error'; text: string }>

const COMMANDS = [
  {
    name: 'rewind',
    description: 'Rewind the conversation and its files to before a turn',
    hint: '[<turn> | diff | revert | mark | status | help]',
  },
  { name: 'redo', description: 'Take back the latest rewind or revert', hint: '[--force]' },
] as const

/** Calls `taken` for a name that another plugin has. Ours come last, since the second to register fails the boot. */
export function registerCommands(ctx: Context, answer: AnswerComposer, taken: (name: string) => void): void {
  ctx.inject(['commands'], (inner) => {
    let active = true
    inner.effect(() => () => void (active = false))
    const register = (): void => {
      for (const { name, description, hint } of active ? COMMANDS : []) {
        try {
          inner.commands.register({
            name,
            description,
            input: { hint },
            handler: ({ agent, rawInput, signal }) => answer(agent.id, name, rawInput, signal),
          })
        } catch {
          taken(name)
        }
      }
    }
    void Promise.resolve(ctx.get('loader')?.await()).then(register, register)
  })
}
