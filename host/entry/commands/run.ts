// The command table, for the browser's composer and for headless dsh alike.
import type { Applied, Destination, PlanRequest } from '../../../shared/plan.ts'
import type { Refusal } from '../../../shared/refusal.ts'
import { visibleName } from '../../../shared/text/format.ts'
import { inLocale, type Locale } from '../../../shared/text/locale.ts'
import { refusalLine } from '../../../shared/text/wording.ts'
import type { Header } from '../../dsh/harness.ts'
import { wirePath } from '../../support/paths.ts'
import { attempt, Refused, refuse } from '../../support/refusal.ts'
import { visible } from '../../support/terminal.ts'
import type { Operations } from '../../operations.ts'
import * as answers from './history.ts'
import { asksForJson, type Command, mayNamePoint, parseCommand, USAGE } from './parse.ts'
import type { PlainOperations } from './plain-operations.ts'
import { bareRefusal, type Question, type Quoting, runQuoting } from './quoting.ts'
import * as restoreText from './restore-text.ts'
import { matching, narrowed, select } from './selection.ts'
import * as store from './store.ts'
import { status as describeStatus } from './store-text.ts'
import * as text from './timeline-text.ts'

/** The engine's own exit codes. */
export const EXIT = { done: 0, partial: 1, refused: 2, usage: 3 } as const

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

export interface Reply {
  exit: (typeof EXIT)[keyof typeof EXIT]
  /** Safe to print on a terminal, or to show in a page. Only for headless dsh does it quote a file or a command's output. */
  text: string
  withheld?: Withheld
  json: boolean
  /** For a pipe or a file, in place of `text`: a patch, whose every byte counts. */
  bytes?: Buffer
  applied?: Applied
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
}

const NEED_NO_CONVERSATION = ['relink', 'sessions', 'status', 'doctor', 'gc', 'delete', 'purge', 'help']

export async function runCommand(
  operations: Operations,
  caller: Caller,
  name: 'rewind' | 'redo',
  words: string[],
): Promise<Reply> {
  const json = asksForJson(words)
  const result = await attempt(async (): Promise<Outcome | Quoting> => {
    const stored = mayNamePoint(words) ? await operations.outline(caller.header).catch(() => undefined) : undefined
    const command = parseCommand(
      name,
      words,
      stored?.points.flatMap((point) => point.name ?? []),
    )
    if (!caller.missing || NEED_NO_CONVERSATION.includes(command.verb)) {
      await operations.settled(caller.header)
      return (await runQuoting(operations, caller, command)) ?? execute(operations, caller, command)
    }
    // A script that asks for the turns as data must not get conversations in their place.
    if (command.verb !== 'list' || json || caller.missing.reason !== 'conversation-not-chosen')
      throw new Refused(caller.missing)
    const value = await operations.sessions(caller.header)
    return { value, lines: () => text.sessionsToChoose(value) }
  })
  if (!result.ok) return refusalReply(result.refusal, json, caller)
  const answer = result.value
  if (!('bare' in answer)) return replyOf(answer, json, caller)
  return forReader(caller, replyOf(answer.whole, json, caller), replyOf(answer.bare, json, caller), answer.question)
}

type Reader = Pick<Caller, 'headless' | 'locale'>

/** Headless dsh prints an answer and logs nothing. In the browser, dsh logs it. */
function forReader({ headless }: Reader, whole: Reply, bare: Reply, question?: Question): Reply {
  if (headless) return whole
  return bare.json || bare.text === whole.text ? bare : { ...bare, withheld: { text: whole.text, question } }
}

function replyOf(outcome: Outcome, json: boolean, reader: Reader): Reply {
  const { value, bytes, partial, applied } = outcome
  const exit = partial ? EXIT.partial : EXIT.done
  if (json) return { exit, text: visible(JSON.stringify({ ok: true, value })), json, applied }
  return { exit, text: textOf(outcome, reader), json, bytes, applied }
}

const safeFor = ({ headless }: Reader): ((line: string) => string) => (headless ? visible : visibleName)

export function textOf({ lines, bytes }: Outcome, reader: Reader): string {
  const safe = safeFor(reader)
  const keepingTabs = (line: string): string => line.split('\t').map(safe).join('\t')
  const shown = inLocale(reader.locale, lines).map(bytes ? keepingTabs : safe)
  return shown.join('\n')
}

export function refusalReply(refusal: Refusal, json: boolean, reader: Reader): Reply {
  const exit = refusal.code === 'bad-request' ? EXIT.usage : EXIT.refused
  const reply = (told: Refusal): Reply => {
    if (json) return { exit, text: visible(JSON.stringify({ ok: false, refusal: told })), json }
    return { exit, text: safeFor(reader)(inLocale(reader.locale, () => refusalLine(told))), json }
  }
  return forReader(reader, reply(refusal), reply(bareRefusal(refusal)))
}

async function execute(operations: PlainOperations, caller: Caller, command: Command): Promise<Outcome> {
  const { header, signal } = caller
  const { verb, flags, operands } = command
  const [operand = '', second] = operands
  const only = flags.path?.map((path) => ({ path: wirePath(header.workspace, path) }))
  const rewind: PlanRequest = {
    kind: 'rewind',
    target: operand,
    keepMine: flags['keep-mine'],
    paths: only,
    conversationOnly: flags.conversation,
  }
  const show = <Value>(value: Value, render: (value: Value) => string[]): Outcome => ({
    value,
    lines: () => render(value),
  })

  switch (verb) {
    case 'help':
      return show(
        Object.values(USAGE).map(({ line }) => line),
        text.help,
      )
    case 'list':
      return show(await operations.run(header, 'timeline', {}), (timeline) => text.points(timeline, flags.all))
    case 'rewind':
      return restore(operations, caller, command, rewind)
    case 'retry':
      return restore(operations, caller, command, {
        ...rewind,
        target: operands[0] ?? (await operations.latestPrompt(header)),
      })
    case 'revert':
    case 'apply': {
      const change = { ...(await operations.changeOf(header, operand)), paths: only }
      const request: PlanRequest =
        verb === 'apply' ? { kind: verb, from: flags.from, ...change } : { kind: verb, ...change }
      return restore(operations, caller, command, request)
    }
    case 'bisect':
    case 'blame':
      throw new Error(`${verb} quotes, and so is answered by runQuoting`)
    case 'export':
      return answers.exportTo(operations, caller, command)
    case 'redo':
      return restore(operations, caller, command, { kind: 'redo' })
    case 'recover':
      return restore(operations, caller, command, { kind: operand === 'finish' ? operand : 'roll-back' })
    case 'diff': {
      if (second === undefined)
        return show(await operations.run(header, 'plan', { request: rewind }, signal), restoreText.plan)
      if (flags['keep-mine']) throw refuse('keep-mine-between-points')
      const comparison = await operations.compareTargets(header, operand, second)
      return show(only ? narrowed(comparison, only) : comparison, (value) =>
        restoreText.comparison(value, operand, second),
      )
    }
    case 'mark':
      return show(await operations.run(header, 'mark', { name: operand }), text.mark)
    case 'repository': {
      const request = { target: operand, to: flags.to ?? '' }
      return show(await operations.run(header, 'exportRepository', request), text.exported)
    }
    case 'relink':
      return show(await operations.run(header, 'relink', { from: operand }), () => text.relinked(operand))
    case 'sessions':
      return show(await operations.sessions(header), text.sessions)
    case 'status':
      return show(await operations.run(header, 'status', {}, signal), describeStatus)
    case 'doctor':
      return store.doctor(operations, header, command, signal)
    case 'gc':
      return store.gc(operations, header, command)
    case 'delete':
      return store.deletePoints(operations, header, command)
    case 'purge':
      return store.purge(operations, caller, command)
  }
}

async function restore(
  operations: PlainOperations,
  caller: Caller,
  command: Command,
  request: PlanRequest,
): Promise<Outcome> {
  const { header } = caller
  const { flags } = command
  const here: Destination | undefined = flags.files ? { kind: 'here' } : undefined
  const { applied, subject } = await operations.restore(header, request, {
    destination: flags.into ? { kind: 'into', session: flags.into } : here,
    stop: flags.stop,
    leaveRunning: flags['leave-running'],
    force: flags.force,
    withRepository: flags['with-repository'],
    retry: command.verb === 'retry',
    async choose(fresh) {
      const plan = flags.expect
        ? matching(await operations.previewedPlan(header, flags.expect, flags.stop), fresh)
        : fresh
      return { plan: plan.id, selection: select(plan, command, header.workspace) }
    },
  })
  const lines = (): string[] => restoreText.applied(applied, subject, caller)
  return { value: applied, lines, applied, partial: applied.outcome === 'partial' }
}
