// Reads turns out of native session events. Nothing of ours is ever written to a log.
import { realpathSync } from 'node:fs'
import type { Context } from '@deepseek-ai/cordis'
import type { SessionEvent, UserMessage } from '@deepseek-ai/dsh-session'
import { z } from 'zod'
import { excerpt } from '../../shared/text/format.ts'
import type { TurnsProjection } from '../../shared/timeline.ts'
import { isOutside } from '../support/paths.ts'
import { lessonIn, Waiting } from './handover.ts'
import type { LoggedJob, LoggedTurn } from './harness.ts'
import { endsAtCut } from './cuts.ts'
import { asksTheUser, descriptionOf, parseArguments, toolLabel } from './tools.ts'
import { type ShellResult, ShellResults } from './shell-results.ts'
import { testRunOf } from './test-runs.ts'

const WORDS_LENGTH = 400
const JOB_STARTED = /^started background job (\S+)$/

/** `opening` is a turn that has no key yet. Its key is the id of the first input after its first `step/start`. */
interface Keys extends TurnsProjection {
  opening: { turn: number; stepped: boolean } | null
}

function foldKeys(keys: Keys, event: SessionEvent): Keys {
  const { opening, turns } = keys
  if (event.type === 'turn/start') return { turns, opening: { turn: event.data.turn, stepped: false } }
  if (event.type === 'step/start' && opening) return { turns, opening: { ...opening, stepped: true } }
  const key = inputId(event)
  if (key === undefined || !opening?.stepped) return keys
  return { turns: [...turns, { turn: opening.turn, key }], opening: null }
}

function inputId(event: SessionEvent): string | undefined {
  if (event.type === 'user/message') return event.data.id
  return event.type === 'agent/retry' ? event.data.inputId : undefined
}

/** dsh logs a new directory with its links resolved, and the first one as the user named it. */
function isInside(workspace: string, directory: string): boolean {
  try {
    return !isOutside(workspace, directory) || !isOutside(realpathSync.native(workspace), directory)
  } catch {
    return false
  }
}

type Block = UserMessage['content'][number]

/** From dsh 0.1.5, a prompt can hold any file. */
interface FileBlock {
  type: 'file'
  attachment: { name: string; bytes: number }
}

export type AttachmentBlock = Extract<Block, { type: 'image' }> | FileBlock

export const attachmentsOf = (content: readonly (Block | FileBlock)[]): AttachmentBlock[] =>
  content.filter((block) => block.type === 'image' || block.type === 'file')

export const textOf = ({ content }: Pick<UserMessage, 'content'>): string =>
  content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('')

/** The turns and title of one log. It reads each event once, however often the log grows. */
export class LogReader {
  readonly turns: LoggedTurn[] = []
  title: string | undefined
  leftWorkspace = false
  readonly waiting: Waiting
  openJobs: LoggedJob[] = []
  #keys: Keys = { turns: [], opening: null }
  #read = 0
  #step = 0
  /** dsh logs a request's model only when it changes. */
  #model: string | undefined
  readonly #shellResults = new ShellResults()
  /** The turn whose first messages are arriving. The prompt need not be the first of them. */
  #entering: LoggedTurn | undefined

  constructor(
    private readonly workspace: string,
    createdAt = 0,
  ) {
    this.waiting = new Waiting(createdAt)
  }

  catchUp(events: readonly SessionEvent[]): this {
    for (const event of events.slice(this.#read)) {
      this.#take(event)
      this.#noteModel(event)
      this.waiting.take(event)
      const result = this.#shellResults.take(event)
      if (result) this.#noteTestRun(result)
      this.#noteJobs(event, result)
    }
    this.#read = Math.max(this.#read, events.length)
    return this
  }

  #take(event: SessionEvent): void {
    const known = this.#keys.turns.length
    this.#keys = foldKeys(this.#keys, event)
    const keyed = this.#keys.turns[known]
    if (event.type === 'step/start') this.#step = event.data.step
    if (event.type === 'user/message') {
      const { source } = event.data
      if (keyed) {
        const prompt = 'summary' in source ? source.summary : textOf(event.data)
        this.#entering = { ...keyed, prompt, origin: 'automatic', at: event.time, steps: new Map() }
        this.turns.push(this.#entering)
      }
      const [note, latest] = [lessonIn(event.data, 'note'), this.turns.at(-1)]
      if (note && latest) latest.note = note
      if (latest && lessonIn(event.data, 'account')) latest.hasAccount = true
      if (source.kind !== 'user') return
      if (!this.#entering) return this.#noteSteering(event.data)
      const hasAttachments = attachmentsOf(event.data.content).length > 0
      Object.assign(this.#entering, { prompt: textOf(event.data), hasAttachments, origin: 'user' })
      this.#entering = undefined
    } else if (event.type === 'agent/retry' && keyed) {
      const prompt = this.turns.at(-1)?.prompt ?? ''
      this.turns.push({ ...keyed, prompt, origin: 'automatic', at: event.time, steps: new Map() })
    } else if (event.type === 'working-directory/change' || event.type === 'workspace-root/change') {
      this.leftWorkspace ||= !isInside(this.workspace, event.data.cwd)
    } else if (event.type === 'turn/end' && endsAtCut(event.data)) {
      const turn = this.turns.at(-1)
      if (turn?.turn === event.data.turn) turn.cutAt = this.#step + 1
    } else if (event.type === 'step/end' || event.type === 'turn/start') this.#entering = undefined
    else if (event.type === 'session/title') this.title = event.data.title
    else if (event.type === 'assistant/message') {
      const turn = this.turns.at(-1)
      const text = textOf(event.data.message)
      if (turn?.turn !== event.data.turn || !text) return
      turn.words = (turn.words ?? new Map()).set(event.data.step, excerpt(text, WORDS_LENGTH))
    } else if (event.type === 'tool/call') {
      const { turn, step, name, callId, arguments: json } = event.data
      const logged = this.turns.findLast((other) => other.turn === turn)
      if (!logged) return
      this.#noteCall(logged, step, name, parseArguments(json))
      logged.calls = (logged.calls ?? new Map()).set(step, [...(logged.calls?.get(step) ?? []), callId])
      if (asksTheUser(name)) logged.asking = [...(logged.asking ?? []), step]
    }
  }

  #noteSteering(message: UserMessage): void {
    const turn = this.turns.at(-1)
    const hasAttachments = attachmentsOf(message.content).length > 0
    const steering = { id: message.id, step: this.#step, text: textOf(message), hasAttachments }
    if (turn) turn.steering = [...(turn.steering ?? []), steering]
  }

  #noteModel(event: SessionEvent): void {
    if (event.type === 'request/header') this.#model = event.data.header.config.model
    const turn = this.turns.at(-1)
    const hasAsked = event.type === 'assistant/message' || event.type === 'step/end'
    if (!hasAsked || turn?.turn !== event.data.turn || !this.#model || turn.models?.includes(this.#model)) return
    turn.models = [...(turn.models ?? []), this.#model]
  }

  /** A job's end reaches the model as a notice that names the job, unless the model has stopped it itself. */
  #noteJobs(event: SessionEvent, result: ShellResult | undefined): void {
    const id = result && JOB_STARTED.exec(result.output)?.[1]
    if (id) this.openJobs = [...this.openJobs, { id, label: result.command, at: event.time }]
    if (this.openJobs.length === 0) return
    const notice = event.type === 'user/message' && event.data.source.kind !== 'user' && textOf(event.data)
    const kill = event.type === 'tool/call' && event.data.name === 'job_kill' && event.data.arguments
    const words = (notice || kill || '').split(/[^\w-]+/)
    this.openJobs = this.openJobs.filter((job) => !words.includes(job.id))
  }

  #noteTestRun(result: ShellResult): void {
    const run = testRunOf(result, this.workspace)
    const turn = this.turns.at(-1)
    if (run && turn) turn.lastTest = { ...run, step: this.#step }
  }

  #noteCall(turn: LoggedTurn, step: number, tool: string, args: unknown): void {
    const earlier = turn.steps.get(step) ?? []
    const [label, description] = [toolLabel(tool, args, this.workspace), descriptionOf(args)]
    const described = turn.descriptions?.get(step)
    turn.steps.set(step, [...earlier, label])
    if (!description && !described) return
    turn.descriptions = (turn.descriptions ?? new Map()).set(step, [...(described ?? earlier), description ?? label])
  }
}

export async function registerProjection(ctx: Context): Promise<void> {
  const schema = z.object({ turns: z.array(z.object({ turn: z.number(), key: z.string() })) })
  const view = ({ turns }: Keys): TurnsProjection => ({ turns })
  const stateSchema = schema.extend({ opening: z.object({ turn: z.number(), stepped: z.boolean() }).nullable() })
  const init = (): Keys => ({ turns: [], opening: null })
  // dsh 0.1.0 reads `schema` and `view`. Later versions read `stateSchema` and `wire`, and may return a promise.
  const later = { stateSchema, wire: { viewSchema: schema, view } }
  await ctx.sessionProjections.register({
    key: 'filesnap',
    stateVersion: 2,
    init,
    apply: foldKeys,
    schema,
    view,
    ...later,
  })
}
