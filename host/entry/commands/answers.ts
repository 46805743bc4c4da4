// The commands that ask the history something, or take it elsewhere.
import type { WirePath } from '../../../shared/files.ts'
import { inLocale } from '../../../shared/text/locale.ts'
import { turnNumber } from '../../restore/targets.ts'
import { refuse } from '../../support/refusal.ts'
import type { Operations } from '../operations.ts'
import * as text from './answers-text.ts'
import * as bisectText from './bisect-text.ts'
import { type Command, USAGE } from './parse.ts'
import type { Caller, Outcome } from './run.ts'

export async function bisect(
  operations: Operations,
  { header, locale, signal, progress }: Caller,
  { operands: [command = ''], flags }: Command,
): Promise<Outcome> {
  if (flags.cancel) {
    const before = await operations.run(header, 'bisection', {})
    if (before?.outcome !== 'running') throw refuse('no-search')
    return { value: await operations.run(header, 'endBisect', {}), lines: bisectText.cancelled }
  }
  const value = await operations.answers.bisect(
    header,
    { command, good: flags.good },
    { signal, onTrial: (trial) => progress?.(inLocale(locale, () => bisectText.trial(trial))) },
  )
  return { value, lines: () => bisectText.bisection(value), partial: value.outcome !== 'found' }
}

export async function blame(operations: Operations, { header, signal }: Caller, command: Command): Promise<Outcome> {
  const value = await operations.answers.blame(header, command.operands[0] ?? '', command.flags.at, signal)
  return { value, lines: () => text.blame(value) }
}

export async function exportTo(
  { answers }: Operations,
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

/** It goes the way that the list of files does: with one target, from the workspace now to that point. */
export async function patch(
  { answers }: Operations,
  { header, headless }: Caller,
  { operands: [first, second] }: Command,
  paths: WirePath[] | undefined,
): Promise<Outcome> {
  const [from, to] = second === undefined ? [undefined, first] : [first, second]
  const value = await answers.patch(header, from, to, paths)
  const bytes = Buffer.from(value.base64, 'base64')
  return { value, lines: () => text.patch(value, bytes, headless), bytes, partial: value.isCut }
}
