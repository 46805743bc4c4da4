// Records a made-up conversation in a small project, with the calls that the host makes for a real one.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Served } from './served.ts'

export const SESSION = 'session-5e551011-0000-4000-8000-000000000000'
/** Every second turn edits it, and so does the user. */
export const BUSY_FILE = 'src/main.ts'

const FILES = 300
const LINES = 120
const HAND_EDIT_EVERY = 20
const STEPS = ['read', 'edit', 'read', 'edit', 'command', 'edit', 'read', 'edit', 'edit', 'command'] as const

/** As long as the id of a message. */
export const turnKey = (turn: number): string => `7e57ab1e-0000-4000-8000-${String(turn).padStart(12, '0')}`

const sourceFile = (index: number): string => `src/area-${index % 6}/part-${index % 5}/module-${index % FILES}.ts`

export class Conversation {
  readonly #served: Served
  readonly #dir: string
  #changes = 0

  constructor(served: Served, dir: string) {
    this.#served = served
    this.#dir = dir
  }

  createProject(): void {
    for (const path of [BUSY_FILE, ...Array.from({ length: FILES }, (_, index) => sourceFile(index))]) {
      const lines = Array.from({ length: LINES }, (_, line) => `export const value${line} = load('${path}', ${line})\n`)
      this.#write(path, lines.join(''))
    }
  }

  async playTurn(number: number): Promise<void> {
    const turn = turnKey(number)
    if (number % HAND_EDIT_EVERY === 0) [BUSY_FILE, sourceFile(number)].forEach((path) => this.#changeLine(path))
    await this.startTurn(turn)
    for (const [index, tool] of STEPS.entries()) {
      const path = index === 1 && number % 2 === 0 ? BUSY_FILE : sourceFile(number * 7 + index * 31)
      if (tool === 'edit') await this.edit(turn, index + 1, path)
      else if (tool === 'read') await this.#step(turn, index + 1, async () => [])
      else await this.#command(turn, index + 1, index === 4 ? `generated/table-${number % 50}.json` : undefined)
    }
    await this.#served.call('capture', { session: SESSION, kind: 'end', turn, walk: true })
  }

  async startTurn(turn: string): Promise<void> {
    await this.#served.call('capture', { session: SESSION, kind: 'turn', turn, id: turn, walk: true })
  }

  edit(turn: string, step: number, path: string): Promise<void> {
    return this.#step(turn, step, async () => {
      const id = await this.#served.call('declare', { session: SESSION, turn, label: `edit ${path}`, path })
      this.#changeLine(path)
      await this.#served.call('settle', { declarations: id === null ? [] : [id] })
      return []
    })
  }

  #command(turn: string, step: number, output: string | undefined): Promise<void> {
    return this.#step(turn, step, async () => {
      const label = output ? 'npm run generate' : 'npm test'
      const activity = await this.#served.call('begin', { session: SESSION, turn, label })
      if (output) this.#write(output, `${JSON.stringify({ turn, step }, null, 2)}\n`)
      return [activity]
    })
  }

  /** `tool` returns the activities that it has finished. */
  async #step(turn: string, step: number, tool: () => Promise<number[]>): Promise<void> {
    const place = { session: SESSION, kind: 'step', turn, step } as const
    await this.#served.call('capture', { ...place, phase: 'before' })
    await this.#served.call('capture', { ...place, phase: 'after', closes: await tool() })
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
