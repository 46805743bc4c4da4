// The command that takes the history elsewhere.
import { turnNumber } from '../../restore/targets.ts'
import { refuse } from '../../support/refusal.ts'
import * as text from './history-text.ts'
import { type Command, USAGE } from './parse.ts'
import type { PlainOperations } from './plain-operations.ts'
import type { Caller, Outcome } from './run.ts'

export async function exportTo(
  { answers }: PlainOperations,
  { header, signal }: Caller,
  { operands: [operand = ''], flags }: Command,
): Promise<Outcome> {
  const usage = USAGE.export.line
  const ends = operand.split('..').map(turnNumber)
  const [first, last] = [ends[0], ends.at(-1)]
  const areTurns = ends.length <= 2 && first !== undefined && last !== undefined

  if (flags.patches) {
    if (!areTurns) throw refuse('patches-need-turns', { usage })
    const value = await answers.exportPatches(header, [first, last], flags.patches, signal)
    return { value, lines: () => text.patches(value) }
  }
  if (!flags.to) throw refuse('export-folder-missing', { usage })
  if (areTurns && ends.length === 2) throw refuse('export-of-range', { usage })
  const value = await answers.export(header, operand, flags.to, signal)
  return { value, lines: () => text.exported(value), partial: value.failed.length > 0 }
}
