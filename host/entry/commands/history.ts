// The commands that read the history, name a point in it, or take it elsewhere.
import type { Run } from '../../operations.ts'
import { refuse } from '../../support/refusal.ts'
import * as text from './history-text.ts'
import { type Command, USAGE } from './parse.ts'
import { bothWays, type Caller, type Outcome, type Question, type Quoting, type RunPlain, show } from './reply.ts'
import { pathsOf } from './restore.ts'
import * as timelineText from './timeline-text.ts'

export const list = async (run: RunPlain, { header }: Caller, { flags }: Command): Promise<Outcome> =>
  show(await run(header, 'timeline', {}), (timeline) => timelineText.points(timeline, flags.all))

export const sessions = async (run: RunPlain, { header }: Caller): Promise<Outcome> =>
  show(await run(header, 'sessions', {}), timelineText.sessions)

export const mark = async (run: RunPlain, { header }: Caller, { operands }: Command): Promise<Outcome> =>
  show(await run(header, 'mark', { name: operands[0] ?? '' }), timelineText.mark)

export const repository = async (run: RunPlain, { header }: Caller, { operands, flags }: Command): Promise<Outcome> =>
  show(await run(header, 'exportRepository', { target: operands[0] ?? '', to: flags.to ?? '' }), timelineText.exported)

export async function exportTo(
  run: RunPlain,
  { header, signal }: Caller,
  { operands: [operand = ''], flags }: Command,
): Promise<Outcome> {
  const usage = USAGE.export.line
  async function rangeOf(item: string): Promise<[number, number] | undefined> {
    const targets = item.split('..').map((target) => target.trim())
    if (targets.length > 2 || targets.includes('')) return undefined
    const ends = await Promise.all(targets.map((target) => run(header, 'turnOf', { target })))
    const [first, last] = [ends[0], ends.at(-1)]
    return first === undefined || last === undefined ? undefined : [first, last]
  }
  const turns = await Promise.all(operand.split(/[,，、]/).map(rangeOf))
  const areTurns = turns.every((range) => range !== undefined)

  if (flags.patches) {
    if (!areTurns) throw refuse('patches-need-turns', { usage })
    const value = await run(header, 'exportPatches', { turns, to: flags.patches }, signal)
    return { value, lines: () => text.patches(value) }
  }
  if (!flags.to) throw refuse('export-folder-missing', { usage })
  if (areTurns && (turns.length > 1 || operand.includes('..'))) throw refuse('export-of-range', { usage })
  const value = await run(header, 'export', { target: operand, to: flags.to }, signal)
  return { value, lines: () => text.exported(value), partial: value.failed.length > 0 }
}

export async function blame(run: Run, caller: Caller, { operands, flags }: Command): Promise<Quoting> {
  const from = flags.at && (await run(caller.header, 'pointOf', { target: flags.at }))
  return ask(run, caller, { kind: 'blame', path: operands[0] ?? '', from })
}

/** A patch goes the way that the list of files does: with one target, from the workspace now to that point. */
export async function patch(run: Run, caller: Caller, command: Command): Promise<Quoting> {
  const [first = '', second] = command.operands
  const from = second && (await run(caller.header, 'pointOf', { target: first }))
  const to = await run(caller.header, 'pointOf', { target: second ?? first })
  return ask(run, caller, { kind: 'patch', from, to, paths: pathsOf(caller, command) })
}

export async function ask(run: Run, { header, headless, signal }: Caller, question: Question): Promise<Quoting> {
  if (question.kind === 'blame') {
    const whole = await run(header, 'blameFile', { path: question.path, at: question.from }, signal)
    const bare = { ...whole, lines: whole.lines.map(({ text: _text, ...line }) => line) }
    return { ...bothWays<text.ShownBlame>(whole, bare, (value) => ({ lines: () => text.blame(value) })), question }
  }
  const { kind: _kind, ...request } = question
  const whole = await run(header, 'patch', request, signal)
  const { base64: _base64, ...bare } = whole
  const render = (value: typeof bare & { base64?: string }): Omit<Outcome, 'value'> => {
    const bytes = value.base64 === undefined ? undefined : Buffer.from(value.base64, 'base64')
    return { lines: () => text.patch(value, bytes, headless), bytes, partial: value.isCut }
  }
  return { ...bothWays(whole, bare, render), question }
}
