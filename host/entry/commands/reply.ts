// From what a command did to its reply. dsh logs a typed command's reply and uploads the log, so an answer that quotes a
// file or a command's output is made twice: whole for the reader, and bare for the log.
import { z } from 'zod'
import type { WirePath } from '../../../shared/files.ts'
import type { Applied, TypedRestore } from '../../../shared/plan.ts'
import { problemOf, type Refusal } from '../../../shared/refusal.ts'
import { visibleName } from '../../../shared/text/format.ts'
import { inLocale, type Locale } from '../../../shared/text/locale.ts'
import { describeProblem } from '../../../shared/text/wording.ts'
import type { Header } from '../../dsh/harness.ts'
import type { Reply } from '../../dsh/headless.ts'
import type { Run } from '../../operations.ts'
import { Id } from '../../support/checking.ts'
import { type RefusalReason, refuse } from '../../support/refusal.ts'
import { EXIT, visible } from '../../support/terminal.ts'

/** The operations whose values hold no file's content and no command's output. A command that needs another is `Quoting`. */
export type RunPlain = Run<
  | 'timeline'
  | 'plan'
  | 'restore'
  | 'remedyToEnd'
  | 'changeOf'
  | 'turnOf'
  | 'latestPrompt'
  | 'compareTargets'
  | 'mark'
  | 'export'
  | 'exportPatches'
  | 'exportRepository'
  | 'relink'
  | 'sessions'
  | 'status'
  | 'doctor'
  | 'gc'
  | 'delete'
  | 'deleteStore'
  | 'lift'
  | 'purge'
>

export interface Caller {
  header: Header
  /** Why there is no conversation, if headless dsh found none. Then `header` names only the workspace. */
  missing?: Refusal
  headless: boolean
  /** Of the answer as text. `--json` is the same in every language. */
  locale: Locale
  signal?: AbortSignal
  /** Shows a line while a long command still runs. */
  progress?(line: string): void
}

export interface CommandReply extends Reply {
  applied?: TypedRestore
  withheld?: Withheld
  proposedPurge?: WirePath
}

/** The whole answer, where that is more than dsh's log may have. */
export interface Withheld {
  text: string
  question?: Question
}

export interface Outcome {
  value: unknown
  /** Called in the reader's language. */
  lines(): string[]
  bytes?: Buffer
  partial?: boolean
  applied?: Applied
  /** Those of the lines that no banner has. */
  news?(): string[]
  /** What the page is to ask the user about. */
  proposedPurge?: WirePath
}

export const show = <Value>(value: Value, render: (value: Value) => string[]): Outcome => ({
  value,
  lines: () => render(value),
})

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

export function bothWays<Bare>(whole: Bare, bare: Bare, show: (value: Bare) => Omit<Outcome, 'value'>): Quoting {
  return { whole: { ...show(whole), value: whole }, bare: { ...show(bare), value: bare } }
}

type Reader = Pick<Caller, 'headless' | 'locale'>

/** Headless dsh prints an answer and logs nothing. In the browser, dsh logs it. */
function forReader({ headless }: Reader, whole: CommandReply, bare: CommandReply, question?: Question): CommandReply {
  if (headless) return whole
  return bare.json || bare.text === whole.text ? bare : { ...bare, withheld: { text: whole.text, question } }
}

export function replyOf(outcome: Outcome | Quoting, json: boolean, reader: Reader): CommandReply {
  if ('bare' in outcome) {
    const { whole, bare, question } = outcome
    return forReader(reader, replyOf(whole, json, reader), replyOf(bare, json, reader), question)
  }
  const { value, bytes, partial, news = () => [], proposedPurge } = outcome
  const applied = outcome.applied && { ...outcome.applied, news: inLocale(reader.locale, news).map(safeFor(reader)) }
  const exit = partial ? EXIT.partial : EXIT.done
  if (json) return { exit, text: visible(JSON.stringify({ ok: true, value })), json, applied, proposedPurge }
  return { exit, text: textOf(outcome, reader), json, bytes, applied, proposedPurge }
}

const safeFor = ({ headless }: Reader): ((line: string) => string) => (headless ? visible : visibleName)

export function textOf({ lines, bytes }: Outcome, reader: Reader): string {
  const safe = safeFor(reader)
  const keepingTabs = (line: string): string => line.split('\t').map(safe).join('\t')
  const shown = inLocale(reader.locale, lines).map(bytes ? keepingTabs : safe)
  return shown.join('\n')
}

export function refusalReply(refusal: Refusal, json: boolean, reader: Reader): CommandReply {
  const exit = refusal.code === 'bad-request' ? EXIT.usage : EXIT.refused
  const reply = (told: Refusal): CommandReply => {
    if (json) return { exit, text: visible(JSON.stringify({ ok: false, refusal: told })), json }
    return { exit, text: safeFor(reader)(inLocale(reader.locale, () => describeProblem(problemOf(told)))), json }
  }
  return forReader(reader, reply(refusal), reply(bareRefusal(refusal)))
}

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
