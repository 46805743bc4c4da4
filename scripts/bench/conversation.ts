// Records made-up conversations in a small repository, with the calls that the host makes for real ones.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Conversation as Log } from '../../host/dsh/harness.ts'
import type { Calls } from '../../host/engine/protocol.ts'
import type { Served } from './served.ts'
import { git } from './trees.ts'

const sessionId = (index: number): string => `session-5e551011-0000-4000-8000-${String(index).padStart(12, '0')}`

/** The first conversation, which is the dearest to read since all the others follow it. */
export const SESSION = sessionId(0)
/** Every second turn edits it, and so does the user. */
export const BUSY_FILE = 'src/main.ts'

const FILES = 300
const LINES = 120
const HAND_EDIT_EVERY = 20
const COMMIT_EVERY = 10
const STEPS = ['read', 'edit', 'read', 'edit', 'command', 'edit', 'read', 'edit', 'edit', 'command'] as const

/** As long as the id of a message. */
export const turnKey = (turn: number): string => `7e57ab1e-0000-4000-8000-${String(turn).padStart(12, '0')}`

const sourceFile = (index: number): string => `src/area-${index % 6}/part-${index % 5}/module-${index % FILES}.ts`

export interface Shape {
  conversations: number
  /** In each conversation. */
  turns: number
}

/** What dsh's logs would say of the recorded conversations. */
export function logsOf({ conversations, turns }: Shape, workspace: string): Log[] {
  const byStep = <Value>(value: (tool: string) => Value): Map<number, Value> =>
    new Map(STEPS.map((tool, index) => [index + 1, value(tool)]))
  return Array.from({ length: conversations }, (_, index) => ({
    id: sessionId(index),
    workspace,
    forked: false,
    at: index,
    title: `Conversation ${index + 1}`,
    turns: Array.from({ length: turns }, (_, turn) => ({
      turn: turn + 1,
      key: turnKey(index * turns + turn + 1),
      prompt: 'Rename the loader in the next few modules, generate the table again, and run the tests.',
      origin: 'user',
      at: index * turns + turn,
      steps: byStep((tool) => [`${tool} ${sourceFile(turn)}`]),
      calls: byStep(() => [`call_${crypto.randomUUID().slice(0, 24)}`]),
    })),
  }))
}

export class Conversation {
  readonly #served: Served
  readonly #dir: string
  #session = SESSION
  #changes = 0

  constructor(served: Served, dir: string) {
    this.#served = served
    this.#dir = dir
  }

  async record({ conversations, turns }: Shape): Promise<void> {
    await this.#createProject()
    for (let index = 0; index < conversations; index++) {
      this.#session = sessionId(index)
      for (let turn = 1; turn <= turns; turn++) await this.#playTurn(index * turns + turn)
    }
  }

  async #createProject(): Promise<void> {
    for (const path of [BUSY_FILE, ...Array.from({ length: FILES }, (_, index) => sourceFile(index))]) {
      const lines = Array.from({ length: LINES }, (_, line) => `export const value${line} = load('${path}', ${line})\n`)
      this.#write(path, lines.join(''))
    }
    await git(this.#dir, 'init')
    await this.#commit()
  }

  async #commit(): Promise<void> {
    await git(this.#dir, 'add', '--all')
    await git(this.#dir, 'commit', '--message', 'More work')
  }

  async #capture(place: Omit<Calls['capture']['request'], 'session'>): Promise<void> {
    const { id } = await this.#served.call('capture', { ...place, session: this.#session })
    await this.#served.call('holdRepository', { point: id })
  }

  async #playTurn(number: number): Promise<void> {
    const turn = turnKey(number)
    if (number % HAND_EDIT_EVERY === 0) [BUSY_FILE, sourceFile(number)].forEach((path) => this.#changeLine(path))
    await this.startTurn(turn)
    for (const [index, tool] of STEPS.entries()) {
      const path = index === 1 && number % 2 === 0 ? BUSY_FILE : sourceFile(number * 7 + index * 31)
      if (tool === 'edit') await this.edit(turn, index + 1, path)
      else if (tool === 'read') await this.#step(turn, index + 1, async () => [])
      else await this.#command(turn, index + 1, index === 4 ? `generated/table-${number % 50}.json` : undefined)
    }
    await this.#capture({ kind: 'end', turn, walk: true })
    if (number % COMMIT_EVERY === 0) await this.#commit()
  }

  async startTurn(turn: string): Promise<void> {
    await this.#capture({ kind: 'turn', turn, id: turn, walk: true })
  }

  edit(turn: string, step: number, path: string): Promise<void> {
    return this.#step(turn, step, async () => {
      const id = await this.#served.call('declare', { session: this.#session, turn, label: `edit ${path}`, path })
      this.#changeLine(path)
      await this.#served.call('settle', { declarations: id === null ? [] : [id] })
      return []
    })
  }

  #command(turn: string, step: number, output: string | undefined): Promise<void> {
    return this.#step(turn, step, async () => {
      const label = output ? 'npm run generate' : 'npm test'
      const activity = await this.#served.call('begin', { session: this.#session, turn, label })
      if (output) this.#write(output, `${JSON.stringify({ turn, step }, null, 2)}\n`)
      return [activity]
    })
  }

  /** `tool` returns the activities that it has finished. */
  async #step(turn: string, step: number, tool: () => Promise<number[]>): Promise<void> {
    const place = { kind: 'step', turn, step } as const
    await this.#capture({ ...place, phase: 'before' })
    await this.#capture({ ...place, phase: 'after', closes: await tool() })
  }

  #changeLine(path: string): void {
    const lines = readFileSync(join(this.#dir, path), 'utf8').split('\n')
    const line = (++this.#changes * 37) % LINES
    lines[line] = `export const value${line} = revised('${crypto.randomUUID()}')`
    this.#write(path, lines.join('\n'))
  }

  #write(path: string, text: string): void {
    mkdirSync(dirname(join(this.#dir, path)), { recursive: true })
    writeFileSync(join(this.#dir, path), text)
  }
}
