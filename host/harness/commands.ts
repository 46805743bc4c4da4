import type { Context } from '@deepseek-ai/cordis'
import type { CommandDefinition } from '@deepseek-ai/dsh-commands'
import { splitWords } from '../entry/commands/parse.ts'
import { EXIT, refusalReply, runCommand } from '../entry/commands/run.ts'
import type { Operations } from '../entry/operations.ts'
import { attempt } from '../support/refusal.ts'

const COMMANDS = [
  {
    name: 'rewind',
    description: 'Rewind the conversation and its files to before a turn',
    hint: '[<turn> | diff | revert | mark | status | help]',
  },
  { name: 'redo', description: 'Take back the latest rewind or revert', hint: '[--force]' },
] as const

/** Calls `taken` for a name that another plugin has. Ours come last, since the second to register fails the boot. */
export function registerCommands(ctx: Context, operations: Operations, taken: (name: string) => void): void {
  const handlerFor =
    (name: 'rewind' | 'redo'): CommandDefinition['handler'] =>
    async ({ agent, rawInput, signal }) => {
      operations.lastCommands.delete(agent.id)
      const result = await attempt(async () => {
        const header = await operations.host.harness.conversations.header(agent.id)
        return runCommand(operations, { header, headless: false, signal }, name, splitWords(rawInput))
      })
      const { exit, text, applied } = result.ok ? result.value : refusalReply(result.refusal, false)
      if (applied) operations.lastCommands.set(agent.id, applied)
      return { kind: exit === EXIT.done ? 'success' : 'error', text }
    }

  ctx.inject(['commands'], (inner) => {
    let active = true
    inner.effect(() => () => void (active = false))
    const register = (): void => {
      for (const { name, description, hint } of active ? COMMANDS : []) {
        try {
          inner.commands.register({ name, description, input: { hint }, handler: handlerFor(name) })
        } catch {
          taken(name)
        }
      }
    }
    void Promise.resolve(ctx.get('loader')?.await()).then(register, register)
  })
}
