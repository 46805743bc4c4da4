import { defineText, inLocale } from '../../shared/text/locale.ts'
import type { Adapters } from './adapters.ts'

export type AnswerComposer = (
  session: string,
  name: 'rewind' | 'redo',
  line: string,
  signal?: AbortSignal,
) => Promise<{ kind: 'success' | 'error'; text: string }>

const NAMES = ['rewind', 'redo'] as const

const words = defineText({
  en: {
    rewind: {
      description: 'Rewind the conversation and its files to before a turn',
      hint: '[<turn> | retry | diff | revert | bisect | blame | mark | status | help]',
    },
    redo: { description: 'Take back the latest rewind or revert', hint: '[--force]' },
  },
  zh: {
    rewind: {
      description: '将对话及其文件回退到某一轮之前',
      hint: '[<轮次> | retry | diff | revert | bisect | blame | mark | status | help]',
    },
    redo: { description: '撤回最近一次回退或撤销', hint: '[--force]' },
  },
})

/**
 * Calls `taken` for a name that another plugin has. Registering a name twice throws, which would fail the other
 * plugin's boot, so ours wait until every plugin has loaded.
 */
export function registerCommands(
  { features, languages }: Adapters,
  answer: AnswerComposer,
  taken: (name: string) => void,
): void {
  features.use('commands', (inner) => {
    const removers = new Map<(typeof NAMES)[number], () => void>()
    let active = true

    function register(name: (typeof NAMES)[number]): void {
      const { description, hint } = inLocale(languages.latest, () => words[name])
      try {
        const remove = inner.commands.register({
          name,
          description,
          input: { hint },
          handler: ({ agent, rawInput, signal }) => answer(agent.id, name, rawInput, signal),
        })
        removers.set(name, remove)
      } catch {
        removers.delete(name)
        taken(name)
      }
    }

    /** dsh keeps one description for all pages, and tells them when the commands change. */
    function describeAnew(): void {
      for (const [name, remove] of removers) {
        remove()
        register(name)
      }
    }

    inner.effect(() => () => void (active = false))
    inner.effect(() => languages.onLatestChanged(() => features.attempt('commands', describeAnew)))
    const registerAll = (): void => (active ? NAMES.forEach(register) : undefined)
    void Promise.resolve(features.service('loader')?.await()).then(registerAll, registerAll)
  })
}
