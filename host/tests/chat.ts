import { execFile, execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { splitReference } from '../../shared/answer-reference.ts'
import { unpackReply } from '../../shared/packing.ts'
import { reachOf } from '../dsh/command-reach.ts'
import type { Conversation, LoggedTurn } from '../dsh/harness.ts'
import type { TestHost } from './test-host.ts'
import { valueOf } from './values.ts'

export const READ = Symbol('read')

/** A shell command, a write that declares its file, or a read. */
export type Tool = string | { path: string; content: string } | typeof READ

export const write = (path: string, content: string): Tool => ({ path, content })

/** What follows ` -- ` is a search's command. */
export const asJson = (line: string): string => line.replace(/( -- |$)/, ' --json$1')

/** A conversation, which calls the host in the order in which dsh's hooks do. */
export class Chat implements Conversation {
  readonly id: string
  readonly workspace: string
  readonly parent: string | undefined
  readonly forked: boolean
  readonly at: number
  readonly title: string
  readonly turns: LoggedTurn[]
  /** What the model has been told, each with its turn and step. */
  readonly notices: string[] = []
  readonly #host: TestHost
  #step = 1

  constructor(host: TestHost, id: string, workspace: string, parent?: Chat, turns: LoggedTurn[] = []) {
    this.#host = host
    this.id = id
    this.workspace = workspace
    this.parent = parent?.id
    this.forked = parent !== undefined
    this.at = host.chats.size
    this.title = `Chat ${this.at + 1}`
    this.turns = turns
    host.chats.set(id, this)
  }

  get recorder() {
    return this.#host.listeners.recorders.of(this)
  }

  /** Forks as the shell's own button does, without telling the host. */
  branch(turns: number, id: string = randomUUID(), workspace = this.workspace): Chat {
    return new Chat(this.#host, id, workspace, this, this.turns.slice(0, turns))
  }

  async play(prompt: string, ...tools: Tool[]): Promise<void> {
    await this.begin(prompt)
    for (const tool of tools) await this.use(tool)
    await this.end()
  }

  async playNumbered(...numbers: number[]): Promise<void> {
    for (const n of numbers) await this.play(`Turn ${n}`, `printf ${n} | tee state.txt > ${n}.txt`)
  }

  async begin(prompt: string, key: string = randomUUID()): Promise<void> {
    const turn = this.turns.length + 1
    this.#step = 1
    this.#host.run(this, { id: this.id, kind: 'agent', label: this.title })
    await this.#host.listeners.attempts.beforePrompt(this.id)
    await this.#beforeStep(turn, 1)
    this.recorder.startTurn(key, turn)
    this.turns.push({ turn, key, prompt, origin: 'user', at: Date.now(), steps: new Map() })
    await this.#host.listeners.attempts.prompted(this.id)
  }

  /** Runs the open step's last tool, and opens the next step. */
  async use(tool: Tool, justBefore?: () => unknown): Promise<void> {
    await this.call(tool, justBefore)
    this.recorder.startStep(++this.#step)
    await this.#beforeStep(this.turns.at(-1).turn, this.#step)
  }

  /** Runs a tool, and leaves its step open. */
  async call(tool: Tool, justBefore?: () => unknown): Promise<void> {
    const { recorder, workspace } = this
    const { steps } = this.turns.at(-1)
    const [writes, label] =
      tool === READ
        ? ['nothing', 'read']
        : typeof tool === 'string'
          ? ['command', tool]
          : ['declared', `write ${tool.path}`]
    steps.set(this.#step, [...(steps.get(this.#step) ?? []), label])
    const reach = typeof tool === 'string' ? reachOf(tool, workspace) : {}
    const activity = recorder.startTool({ ...reach, writes, label, bySubagent: false })
    if (tool !== READ) await recorder.ready()
    await justBefore?.()
    if (typeof tool === 'string') {
      await promisify(execFile)('sh', ['-c', tool], { cwd: workspace })
      recorder.finish(activity)
    } else if (tool !== READ) {
      const declaration = await recorder.declare(label, join(workspace, tool.path)).catch(() => null)
      await writeTree(workspace, { [tool.path]: tool.content })
      if (declaration !== null) recorder.closeDeclarations([declaration])
    }
  }

  async end(): Promise<void> {
    this.#host.ended(this.id)
    await this.#host.listeners.recorders.settled(this)
  }

  /** Types a command in the composer. */
  command(line: string) {
    const [, name, rest] = /^\/(\w+)(.*)$/s.exec(line)
    return this.#host.entries.composer(this.id, name, rest)
  }

  /** What the card shows of an answer in the log, or null if what it quoted is gone. */
  async card({ text }: { text: string }): Promise<string | null> {
    const { logged, reference } = splitReference(text)
    return reference ? this.ask('wholeAnswer', { reference }) : logged
  }

  async typed(line: string) {
    return JSON.parse((await this.command(asJson(line))).text)
  }

  /** Types a command that restores, and returns the conversation that it leads to. */
  async restore(line: string): Promise<Chat> {
    const { outcome, session } = valueOf(await this.typed(line))
    expect(outcome).toBe('complete')
    return this.#host.chats.get(session)
  }

  /** Asks as the browser does. */
  async rpc(name: string, request: object = {}) {
    return unpackReply(name, await this.#host.entries.browser(name, { session: this.id, ...request }))
  }

  async ask(name: string, request?: object) {
    return valueOf(await this.rpc(name, request))
  }

  /** Previews and confirms, as the browser does. By default only the files are restored. */
  async confirm(request: object, options: object = {}) {
    const { id } = await this.ask('plan', { request })
    return this.ask('apply', { plan: id, destination: { kind: 'here' }, ...options })
  }

  switchTo({ id }: Chat) {
    return this.confirm({ kind: 'switch', branch: id })
  }

  /** Runs a script in the workspace as the user, and returns what it prints. */
  byHand(script: string): string {
    return execFileSync('sh', ['-ec', script], { cwd: this.workspace, encoding: 'utf8' }).trimEnd()
  }

  /** The authors of each path that differs from before a turn. */
  async authors(turn = 1) {
    const { files } = valueOf(await this.typed(`/rewind diff ${turn}`))
    return Object.fromEntries(files.map(({ path, authors }) => [path, authors]))
  }

  async #beforeStep(turn: number, step: number): Promise<void> {
    const { leases, notices } = this.#host.listeners
    const { signal } = new AbortController()
    await leases.admit(this.id, signal)
    const notice = await notices.beforeStep(this, step, signal)
    if (notice) this.notices.push(`${turn}.${step} ${notice.text}`)
  }
}
