import type { Features } from './features.ts'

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
    hint: '[<turn> | retry | diff | revert | bisect | blame | mark | status | help]',
  },
  { name: 'redo', description: 'Take back the latest rewind or revert', hint: '[--force]' },
] as const

/**
 * Calls `taken` for a name that another plugin has. Registering a name twice throws, which would fail the other
 * plugin's boot, so ours wait until every plugin has loaded.
 */
export function registerCommands(features: Features, answer: AnswerComposer, taken: (name: string) => void): void {
  features.use('commands', (inner) => {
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
    void Promise.resolve(features.service('loader')?.await()).then(register, register)
  })
}
