// The answers that quote a file or a command's output. Each is made twice: whole, and from a value without those texts.
import { z } from 'zod'
import type { Bisection } from '../../../shared/bisect.ts'
import type { Refusal } from '../../../shared/refusal.ts'
import { inLocale } from '../../../shared/text/locale.ts'
import type { RefusalReason } from '../../../shared/text/refusals/index.ts'
import { wirePath } from '../../support/paths.ts'
import { refuse } from '../../support/refusal.ts'
import type { Operations } from '../../operations.ts'
import { Id } from '../requests.ts'
import * as text from './history-text.ts'
import * as bisectText from './bisect-text.ts'
import type { Command } from './parse.ts'
import type { Caller, Outcome } from './run.ts'

/** How to ask the store for an answer again. A missing point is the workspace at the time. */
export const Question = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('patch'),
    from: Id.optional(),
    to: Id,
    paths: z.array(z.object({ path: z.string() })).optional(),
  }),
  z.object({ kind: z.literal('blame'), path: z.string(), from: Id.optional() }),
])
export type Question = z.infer<typeof Question>

export interface Quoting {
  whole: Outcome
  /** For dsh's log. */
  bare: Outcome
  question?: Question
}

function bothWays<Bare>(whole: Bare, bare: Bare, show: (value: Bare) => Omit<Outcome, 'value'>): Quoting {
  return { whole: { ...show(whole), value: whole }, bare: { ...show(bare), value: bare } }
}

/** Nothing if the command quotes nothing. */
export async function runQuoting(
  operations: Operations,
  caller: Caller,
  command: Command,
): Promise<Quoting | undefined> {
  const { header } = caller
  const { verb, flags, operands } = command
  const [first = '', second] = operands
  const pointOf = async (target?: string): Promise<string | undefined> =>
    target === undefined ? undefined : operations.pointOf(header, target)

  if (verb === 'bisect') return bisect(operations, caller, command)
  if (verb === 'blame') return ask(operations, caller, { kind: verb, path: first, from: await pointOf(flags.at) })
  if (verb !== 'diff' || !flags.patch) return undefined
  // A patch goes the way that the list of files does: with one target, from the workspace now to that point.
  return ask(operations, caller, {
    kind: 'patch',
    from: await pointOf(second === undefined ? undefined : first),
    to: await operations.pointOf(header, second ?? first),
    paths: flags.path?.map((path) => ({ path: wirePath(header.workspace, path) })),
  })
}

export async function ask(
  operations: Operations,
  { header, headless, signal }: Caller,
  question: Question,
): Promise<Quoting> {
  if (question.kind === 'blame') {
    const whole = await operations.answers.blameAt(header, question.path, question.from, signal)
    const bare = { ...whole, lines: whole.lines.map(({ text: _text, ...line }) => line) }
    return { ...bothWays<text.ShownBlame>(whole, bare, (value) => ({ lines: () => text.blame(value) })), question }
  }
  const { kind: _kind, ...request } = question
  const whole = await operations.run(header, 'patch', request, signal)
  const { base64: _base64, ...bare } = whole
  const show = (value: typeof bare & { base64?: string }): Omit<Outcome, 'value'> => {
    const bytes = value.base64 === undefined ? undefined : Buffer.from(value.base64, 'base64')
    return { lines: () => text.patch(value, bytes, headless), bytes, partial: value.isCut }
  }
  return { ...bothWays(whole, bare, show), question }
}

async function bisect(
  operations: Operations,
  { header, locale, signal, progress }: Caller,
  { operands: [command = ''], flags }: Command,
): Promise<Quoting> {
  if (flags.cancel) {
    const before = await operations.run(header, 'bisection', {})
    if (before?.outcome !== 'running') throw refuse('no-search')
    const ended = await operations.run(header, 'endBisect', {})
    return bothWays(ended, ended && withoutOutput(ended), () => ({ lines: bisectText.cancelled }))
  }
  const whole = await operations.answers.bisect(
    header,
    { command, good: flags.good },
    { signal, onTrial: (trial) => progress?.(inLocale(locale, () => bisectText.trial(trial))) },
  )
  return bothWays(whole, withoutOutput(whole), (value) => ({
    lines: () => bisectText.bisection(value),
    partial: value.outcome !== 'found',
  }))
}

const withoutOutput = ({ trials, refusal, ...rest }: Bisection): bisectText.ShownBisection => ({
  ...rest,
  trials: trials.map(({ output: _output, ...trial }) => trial),
  refusal: refusal && bareRefusal(refusal),
})

const LEFT_OUT = '…'

/** The refusals that pass on what a program printed or threw, which may be anything that it had read. */
const BARE_REFUSALS: { [Reason in RefusalReason]?: (facts: Refusal['facts']) => { refusal: Refusal } } = {
  'sandbox-unusable': (facts) => refuse('sandbox-unusable', { mode: String(facts?.mode), cause: LEFT_OUT }),
  'command-not-started': () => refuse('command-not-started', { cause: LEFT_OUT }),
  'engine-stopped': (facts) => refuse('engine-stopped', { how: String(facts?.how).replace(/: .*/s, `: ${LEFT_OUT}`) }),
  'engine-unreadable': () => refuse('engine-unreadable', { answer: LEFT_OUT }),
  bug: () => refuse('bug', { bug: LEFT_OUT }),
}

export const bareRefusal = (refusal: Refusal): Refusal =>
  BARE_REFUSALS[refusal.reason as RefusalReason]?.(refusal.facts).refusal ?? refusal
