import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Dsh } from './dsh.ts'
import type { Step } from './steps.ts'
import { until } from './until.ts'

export interface SessionEvent {
  type: string
  seq: number
  /** Milliseconds since the epoch. */
  time: number
  data: Record<string, unknown>
}

/** A row of the shell's session list. */
export interface SessionSummary {
  sessionId: string
  running: boolean
  blank: boolean
  parentSessionId?: string
  origin?: 'subagent'
  cwd?: string
  projections?: { values: Record<string, unknown> }
}

export interface CommandResult {
  kind: 'success' | 'error'
  text?: string
}

interface Folder {
  path: string
  sessionIds: string[]
}

interface ModelChoice {
  provider: string
  model: string
  reasoningEffort?: string
}

/** Adds a directory to the shell's workspaces, unless it is there already, and returns its id. */
export async function addWorkspace(dsh: Dsh, path: string): Promise<string> {
  const { workspace } = await dsh.api<{ workspace: { workspaceId: string } }>('workspace.create', { path })
  return workspace.workspaceId
}

/** What the sidebar lists and has put away. Later lines tell it only in a stream, so this reads what they store. */
export async function readSidebar(dsh: Dsh): Promise<{ folders: Folder[]; archived: string[] }> {
  const { global, tables } = JSON.parse(await readFile(join(dsh.home, 'storages/workspace.json'), 'utf8'))
  return { folders: Object.values(tables.workspaces), archived: global.archivedSessionIds }
}

export async function listSessions(dsh: Dsh): Promise<SessionSummary[]> {
  return (await dsh.api<{ items: SessionSummary[] }>('session.list')).items
}

/** One conversation of a running `dsh web`, driven through the HTTP API. */
export class Session {
  readonly dsh: Dsh
  readonly id: string

  /** Wraps a conversation that exists, such as the fork of a rewind. */
  constructor(dsh: Dsh, id: string) {
    this.dsh = dsh
    this.id = id
  }

  static async create(dsh: Dsh, workspace: string, agentPreset?: string): Promise<Session> {
    const workspaceId = await addWorkspace(dsh, workspace)
    const { sessionId } = await dsh.api<{ sessionId: string }>('session.create', { workspaceId, agentPreset })
    return new Session(dsh, sessionId)
  }

  /** Plays a whole turn. */
  async play(prompt: string, steps: Step[] = []): Promise<void> {
    await this.begin(prompt, steps)
    await this.idle()
  }

  /** Sends a prompt and returns as soon as its turn has started. `send` replaces the API, for a composer. */
  async begin(prompt: string, steps: Step[] = [], send?: () => Promise<void>): Promise<void> {
    this.dsh.model.script(prompt, steps)
    const previous = await this.#lastTurnStart()
    if (send) await send()
    else await this.queue(prompt)
    await until(`the turn "${prompt}" to start`, async () => (await this.#lastTurnStart()) > previous)
  }

  /** dsh 0.2 neither shows an archived conversation nor sends its prompts to the model. */
  async unarchive(): Promise<void> {
    if ((await readSidebar(this.dsh)).archived.includes(this.id)) await this.#api('workspace.unarchiveSession', {})
  }

  /** Sends a prompt, and waits for nothing. */
  async queue(prompt: string): Promise<void> {
    await this.#api('session.prompt', { mode: 'queue', content: [{ type: 'text', text: prompt }] })
  }

  /** Sends a message into the running turn. */
  async steer(text: string): Promise<void> {
    await this.#api('session.prompt', { mode: 'steer', content: [{ type: 'text', text }] })
  }

  /** Waits for the running turn to end. Asks the session list, because a stopped turn may log no `turn/end`. */
  async idle(): Promise<void> {
    await until('the turn to end', async () => !(await this.summary()).running)
  }

  /** Does what the Stop button does. */
  async stop(): Promise<void> {
    await this.#api('session.cancel')
    await this.idle()
  }

  /** Runs a slash command on the host. */
  async command(line: string): Promise<CommandResult> {
    const args = { agentId: this.id, line, [this.dsh.line === '0.1.0' ? 'images' : 'submittedAttachments']: [] }
    const execution = await this.dsh.api<{ result: CommandResult } | undefined>('commands/execute', { args })
    if (!execution) throw new Error(`No command matches "${line}".`)
    return execution.result
  }

  /** Does what the shell's Branch button does: forks after a turn, by default the last, and leaves the files. */
  async branch(afterTurn?: number): Promise<Session> {
    const end = (await this.events()).find(({ type, data }) => type === 'turn/end' && data.turn === afterTurn)
    if (afterTurn !== undefined && !end) throw new Error(`Turn ${afterTurn} has no end to branch from.`)
    const { sessionId } = await this.#api<{ sessionId: string }>('session.fork', { atSeq: end?.seq })
    return new Session(this.dsh, sessionId)
  }

  async rename(title: string): Promise<void> {
    await this.#api('session.rename', { title })
  }

  /** Does what the model picker does, which also sets the default for new conversations. */
  async pickModel(choice: ModelChoice): Promise<void> {
    await this.#api('session.selectModel', choice)
  }

  /** Plays a turn, and returns the model that it asked. */
  async usedModel(): Promise<ModelChoice> {
    await this.play('Which model?')
    const { data } = (await this.events()).findLast(({ type }) => type === 'request/header')!
    const { provider, model, reasoningEffort } = (data.header as { config: ModelChoice }).config
    return { provider, model, reasoningEffort }
  }

  /** The conversations that were forked from this one. Subagents are left out. */
  async children(): Promise<Session[]> {
    const rows = (await listSessions(this.dsh)).filter((row) => row.parentSessionId === this.id && !row.origin)
    return rows.map((row) => new Session(this.dsh, row.sessionId))
  }

  async summary(): Promise<SessionSummary> {
    const row = (await listSessions(this.dsh)).find(({ sessionId }) => sessionId === this.id)
    if (!row) throw new Error(`The shell does not list ${this.id}.`)
    return row
  }

  /** The whole session log. */
  async events(): Promise<SessionEvent[]> {
    type Records = { event: SessionEvent }[]
    if (this.dsh.line === '0.1.0') {
      const { events } = await this.#api<{ events: Records }>('session.history', { maxMessages: 1e6 })
      return events.map(({ event }) => event)
    }
    const address = { kind: 'session', sessionId: this.id }
    const page = (throughSeq: number): Promise<{ records: Records }> =>
      this.dsh.api('session.page', { address, throughSeq, maxMessages: 1e6 })
    // Outside a stream, only the refusal of a page past the end says where the log ends.
    const { records } = await page(Number.MAX_SAFE_INTEGER).catch((error: Error) => {
      const end = /past cursor (-?\d+)/.exec(error.message)?.[1]
      return end ? page(Number(end)) : Promise.reject(error)
    })
    return records.map(({ event }) => event)
  }

  async #lastTurnStart(): Promise<number> {
    return (await this.events()).findLast(({ type }) => type === 'turn/start')?.seq ?? -1
  }

  #api<T>(method: string, payload: object = {}): Promise<T> {
    return this.dsh.api<T>(method, { sessionId: this.id, ...payload })
  }
}
