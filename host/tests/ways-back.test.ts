// Random days of work, each played in three copies of a project: one goes back by the buttons, one by typed commands and
// one by the service. Every line that anybody writes is unique, so the files tell whose work is left.
import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect } from 'vitest'
import { writeTree } from '../../e2e/support/tree.ts'
import { type Applied, forRetry } from '../../shared/plan.ts'
import { type Chat, write } from './chat.ts'
import { test, type TestHost } from './test-host.ts'
import { readTexts, valueOf } from './values.ts'

const WORK = ['tool', 'tool', 'command', 'command', 'hand edit', 'hand edit', 'tests', 'job', 'other chat'] as const
const BACK = ['rewind', 'retry', 'files', 'exact', 'revert', 'revert'] as const
const FILES = ['a.txt', 'a.txt', 'b.txt', 'b.txt', 'new.txt', 'src/new.txt']
const OUTPUT = 'dist/out.txt'

type Back = { kind: (typeof BACK)[number]; turn: number } | { kind: 'redo' }
type Way = (host: TestHost, chat: Chat, back: Back) => Promise<Applied>

const WAYS: Record<string, Way> = {
  async buttons(_, chat, back) {
    const { kind } = back
    const rewind = kind !== 'redo' && ({ kind: 'rewind', target: back.turn, keepMine: kind !== 'exact' } as const)
    const request = kind === 'redo' || kind === 'revert' ? back : kind === 'retry' ? forRetry(rewind) : rewind
    const destination = { kind: kind === 'files' ? 'here' : 'fork' }
    return chat.confirm(request, { destination, stop: true, retry: kind === 'retry' })
  },
  async commands(_, chat, back) {
    if (back.kind === 'redo') return valueOf(await chat.typed('/redo --stop'))
    const { kind, turn } = back
    const words =
      kind === 'rewind' ? turn : kind === 'files' || kind === 'exact' ? `${turn} --${kind}` : `${kind} ${turn}`
    return valueOf(await chat.typed(`/rewind ${words} --stop`))
  },
  async service({ entries: { service } }, chat, back) {
    if (back.kind === 'redo') return valueOf(await service.redo(chat, { stop: true }))
    const { kind, turn } = back
    if (kind === 'retry' || kind === 'revert') return valueOf(await service[kind](chat, turn, { stop: true }))
    const destination = kind === 'files' ? ({ kind: 'here' } as const) : undefined
    return valueOf(
      await service.rewind(chat, turn, destination, { stop: true, ...(kind === 'exact' && { exact: true }) }),
    )
  },
}

type Texts = Record<string, string>
const linesOf = (texts: Texts) =>
  Object.entries(texts).flatMap(([path, text]) => text.split('\n').flatMap((line) => (line ? { path, line } : [])))
const pathsOf = (files: { path: string }[]) => files.map(({ path }) => path)

/** What a turn of the agent's wrote and replaced. */
interface Work {
  key: string
  added: string[]
  removed: string[]
  isReverted?: boolean
}

class Day {
  readonly #host: TestHost
  readonly #way: Way
  readonly #root: string
  readonly #other: Chat
  readonly #work: Work[] = []
  /** The lines that a revert took off the disk, and that no exact rewind has been asked to bring back. */
  readonly #reverted = new Set<string>()
  #chat: Chat
  #clock = 0

  constructor(host: TestHost, name: string) {
    this.#host = host
    this.#way = WAYS[name]
    this.#root = join(host.root, name)
    this.#chat = host.chat(this.#root)
    this.#other = host.chat(this.#root)
  }

  async begin(): Promise<void> {
    const base = (name: string) => Array.from({ length: 12 }, (_, index) => `base ${name}${index}\n`).join('')
    await writeTree(this.#root, { '.gitignore': 'dist/\n', 'a.txt': base('a'), 'b.txt': base('b') })
    execFileSync('git', ['init', '-q'], { cwd: this.#root })
  }

  /** Returns what the three copies must agree on. */
  async play(what: (typeof WORK)[number] | (typeof BACK)[number], x: number, y: number): Promise<unknown> {
    const chat = this.#chat
    switch (what) {
      case 'tool':
      case 'command': {
        const { path, content, added, removed } = await this.#edit('agent', x, y)
        const command = `mkdir -p src dist; printf '${content}' > ${path}; echo '${added} built' > ${OUTPUT}`
        await chat.play('Work', what === 'tool' ? write(path, content) : command)
        return void this.#work.push({ key: chat.turns.at(-1).key, added: [added, `${added} built`], removed })
      }
      case 'hand edit':
        return this.#save('user', x, y)
      case 'tests':
        await chat.begin('Test')
        await chat.use('sleep 0', () => this.#save('user', x, y))
        await chat.end()
        return void this.#work.push({ key: chat.turns.at(-1).key, added: [], removed: [] })
      case 'job':
        await chat.begin('Serve')
        this.#host.run(chat, { id: `${chat.id} ${this.#clock}`, kind: 'job', label: 'npm run dev' })
        await chat.end()
        this.#work.push({ key: chat.turns.at(-1).key, added: [], removed: [] })
        return this.#save('user', x, y)
      case 'other chat': {
        const { path, content } = await this.#edit('other', x, y)
        return this.#other.play('Theirs', write(path, content))
      }
      default:
        // Most ways back are short, so that a day gets long.
        return chat.turns.length > 0 && this.#goBack(what, Math.max(1, chat.turns.length - (x % 3)), y % 3 === 0)
    }
  }

  async #goBack(kind: (typeof BACK)[number], turn: number, isRedone: boolean): Promise<unknown> {
    const before = await this.#read()
    const index = this.#work.findIndex(({ key }) => key === this.#chat.turns[turn - 1].key)
    const going = this.#work.slice(index, kind === 'revert' ? index + 1 : undefined)
    const applied = await this.#way(this.#host, this.#chat, { kind, turn })
    const after = await this.#read()
    const onDisk = new Set(linesOf(after).map(({ line }) => line))
    const conflicts = pathsOf(applied.kept.filter(({ conflict }) => conflict))
    const replaced = pathsOf(applied.replaced)

    // A rewind can also lead forward, to where a turn has replaced the line.
    const standing =
      kind === 'revert' ? [] : this.#work.slice(0, index).filter((work) => !work.isReverted || kind === 'exact')
    const overwritten = standing.flatMap(({ removed }) => removed)
    const lost = linesOf(before).filter(
      ({ line }) => /^(user|other)/.test(line) && !onDisk.has(line) && !overwritten.includes(line),
    )
    expect(
      lost.filter(({ path }) => !replaced.includes(path)),
      'taken in silence',
    ).toEqual([])
    if (kind !== 'exact') expect(replaced, 'replaced by default').toEqual([])

    const isSpared = (path: string) => path === OUTPUT && kind !== 'retry' && pathsOf(applied.kept).includes(path)
    const unnamed = linesOf(after).filter(({ path }) => !conflicts.includes(path) && !isSpared(path))
    const agents = going.flatMap(({ added }) => added)
    expect(
      unnamed.filter(({ line }) => agents.includes(line)),
      'left in silence',
    ).toEqual([])
    expect(pathsOf(applied.restore.conflicted ?? []), 'in the banner').toEqual(conflicts)
    if (kind !== 'exact')
      expect(
        [...this.#reverted].filter((line) => onDisk.has(line)),
        'reverted, and back',
      ).toEqual([])

    const landing = this.#host.chats.get(applied.session)
    if (isRedone) {
      const redone = await this.#way(this.#host, landing, { kind: 'redo' })
      expect([redone.session, await this.#read()], 'redone').toEqual([this.#chat.id, before])
    } else {
      this.#chat = landing
      if (kind === 'exact') this.#reverted.clear()
      if (kind === 'exact') for (const work of this.#work) work.isReverted = false
      if (kind === 'revert') this.#noteRevert(going[0], before, onDisk)
    }
    return { after, conflicts, replaced, kept: pathsOf(applied.kept) }
  }

  #noteRevert(work: Work, before: Texts, onDisk: Set<string>): void {
    const [line] = work.added
    if (onDisk.has(line) || !linesOf(before).some((held) => held.line === line)) return
    this.#reverted.add(line)
    work.isReverted = true
  }

  async #read(): Promise<Texts> {
    return Object.fromEntries(Object.entries(await readTexts(this.#root)).filter(([path]) => !path.startsWith('.git')))
  }

  /** A file with one new line, which half of the time takes the place of an old one. */
  async #edit(author: string, x: number, y: number) {
    const path = FILES[x % FILES.length]
    const lines = ((await this.#read())[path] ?? '').split('\n').slice(0, -1)
    const added = `${author} ${++this.#clock}`
    const removed = lines.splice((y >> 1) % (lines.length + 1), y % 2, added)
    return { path, content: lines.map((line) => `${line}\n`).join(''), added, removed }
  }

  async #save(author: string, x: number, y: number): Promise<void> {
    const { path, content } = await this.#edit(author, x, y)
    await writeTree(this.#root, { [path]: content })
  }
}

const event = fc.tuple(fc.constantFrom(...WORK, ...WORK.slice(0, 4), ...BACK), fc.nat(999), fc.nat(999))
const days = await fc.sample(fc.array(fc.noBias(event), { minLength: 24, maxLength: 24 }), {
  seed: Number(process.env.FILESNAP_SEED ?? 1),
  numRuns: process.env.FILESNAP_LONG ? 60 : 4,
})

test.for(days.map((story, index) => ({ story, index })))(
  "every way back takes the agent's work and keeps the user's, or says so ($index)",
  { timeout: 120_000 },
  async ({ story }, { host }) => {
    const copies = Object.keys(WAYS).map((name) => new Day(host, name))
    for (const day of copies) await day.begin()

    for (const [index, [what, x, y]] of story.entries()) {
      const played = await Promise.allSettled(copies.map((day) => day.play(what, x, y)))
      const told = JSON.stringify(story.slice(0, index + 1))
      for (const result of played) if (result.status === 'rejected') throw new Error(told, { cause: result.reason })
      expect(played.slice(1), told).toEqual([played[0], played[0]])
    }
  },
)
