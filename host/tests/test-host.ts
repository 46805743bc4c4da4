// The whole host on the real engine and real files. Where dsh would be, there are conversations in memory.
import { randomUUID } from 'node:crypto'
import { mkdir, mkdtemp, realpath, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { test as base, vi } from 'vitest'
import type { Restored } from '../../shared/plan.ts'
import type { Lesson } from '../../shared/timeline.ts'
import type { Harness, Outcome, RunningHere } from '../dsh/harness.ts'
import type { Entries } from '../dsh/dsh.ts'
import type { Listeners } from '../dsh/listeners.ts'
import { Engine } from '../engine/engine.ts'
import { apply, Config } from '../index.ts'
import { readSettings, type Settings } from '../settings.ts'
import { Languages } from '../support/languages.ts'
import { refuse } from '../support/refusal.ts'
import { Chat } from './chat.ts'
import { Relay } from './relay.ts'
import { plainShell } from './shell.ts'

vi.mock('../dsh/dsh.ts', () => ({ inject: [], adaptDsh: ({ dsh }) => dsh }))

export class TestHost {
  readonly root: string
  readonly workspace: string
  readonly dataDir: string
  readonly relay = new Relay()
  readonly chats = new Map<string, Chat>()
  readonly archived = new Set<string>()
  readonly otherEngines: Engine[] = []
  readonly warnings: string[] = []
  readonly resent: [fork: string, prompt: string][] = []
  readonly askedAgain: [fork: string, step: string][] = []
  readonly lessons = new Map<string, Lesson>()
  /** What the logs say of any dropped work. */
  outcome: Outcome = { failed: [], lastWords: '' }
  readonly announced: Restored[] = []
  readonly #running = new Map<string, RunningHere>()
  #unload: (() => Promise<void>) | undefined
  /** True of dsh from 0.2. */
  canUnarchive = false
  settings: Settings
  listeners: Listeners
  entries: Entries

  readonly harness: Harness = {
    conversations: {
      header: async (id) => this.#find(id),
      // A copy, as if read from a log.
      read: async (id) => ({ ...this.#find(id), turns: [...this.#find(id).turns] }),
      list: async (workspace) => [...this.chats.values()].filter((chat) => chat.workspace === workspace),
      isArchived: (id) => this.archived.has(id),
      canUnarchive: () => this.canUnarchive,
    },
    forks: {
      create: async (source, { key, step = 1 }, id, movedTo) => {
        const chat = this.#find(source)
        const index = chat.turns.findIndex((turn) => turn.key === key)
        const fork = chat.branch(index, id, movedTo)
        if (step === 1) return
        const turn = chat.turns[index]
        const steps = new Map([...turn.steps].filter(([number]) => number < step))
        fork.turns.push({ ...turn, steps, steering: turn.steering?.filter((sent) => sent.step < step), cutAt: step })
      },
      askAgain: async (_source, turn, step, fork, waits) =>
        void this.askedAgain.push([fork, `${turn}.${step}${waits ? ' later' : ''}`]),
      equip: async (_source, _before, id, lesson) => void this.lessons.set(id, lesson),
      dropped: async () => this.outcome,
      adopt: async () => {},
      offerIfEmpty: async () => {},
      discard: async (id) => void this.archived.add(id),
      unpickModel: async () => {},
    },
    sidebar: {
      putAway: async (id) => void this.archived.add(id),
      bringBack: async (id) => void (this.canUnarchive && this.archived.delete(id)),
    },
    prompts: {
      attachments: async () => [],
      resend: async (session, key, fork) => {
        this.resent.push([fork, this.#find(session).turns.find((turn) => turn.key === key).prompt])
      },
    },
    shell: plainShell,
    languages: new Languages(),
    announce: (restored) => void this.announced.push(restored),
    running: () => [...this.#running.values()],
    blindSpots: () => [],
    findings: () => [],
    warn: (message) => void this.warnings.push(message),
  }

  constructor(root: string) {
    this.root = root
    this.workspace = join(root, 'project')
    this.dataDir = join(root, 'data')
  }

  /** Loads the plugin, after unloading it if it is loaded. */
  async load(settings: object = {}): Promise<void> {
    await this.unload()
    const dsh = {
      harness: this.harness,
      launcher: { ownData: join(this.root, 'home'), spawn: (argv) => this.relay.spawn(argv) },
      attach: (listeners, entries) => Object.assign(this, { listeners, entries }),
    }
    // A save would come whenever a test is slow.
    const defaults = {
      command: process.env.FILESNAP_ENGINE,
      dataDir: this.dataDir,
      captureSaves: false,
      minFreeBytes: 0,
    }
    const config = Config.parse({ ...defaults, ...settings })
    this.settings = readSettings(config).settings
    apply({ dsh, effect: (start) => (this.#unload = start()) }, config)
  }

  /** An engine on the same stores, as another process has. It ends with the test. */
  otherEngine(): Engine {
    const engine = new Engine(this.settings, { ownData: this.root, spawn: (argv) => new Relay().spawn(argv) })
    this.otherEngines.push(engine)
    return engine
  }

  async unload(): Promise<void> {
    await this.#unload?.()
    this.#unload = undefined
  }

  chat(workspace = this.workspace): Chat {
    return new Chat(this, randomUUID(), workspace)
  }

  /** Says that an agent or a job runs, until it is stopped or `ended`. */
  run(root: Chat, entry: Pick<RunningHere, 'id' | 'kind' | 'label' | 'restart'>, kill?: () => Promise<unknown>): void {
    const stop = async () => {
      await kill?.()
      this.ended(entry.id)
    }
    this.#running.set(entry.id, { ...entry, root, session: root.id, workspace: root.workspace, stop })
    this.listeners.recorders.sync(this.harness.running())
  }

  ended(id: string): void {
    this.#running.delete(id)
    this.listeners.recorders.sync(this.harness.running())
  }

  /** Runs headless dsh with our arguments. */
  headless(...argv: string[]) {
    return this.entries.headless.answer(argv, this.workspace, () => Promise.reject(new Error('Prompts need dsh.')))
  }

  #find(id: string): Chat {
    const chat = this.chats.get(id)
    if (!chat) throw refuse('conversation-unreadable', { session: id, cause: 'there is none' })
    return chat
  }
}

export const test = base.extend<{ host: TestHost; chat: Chat; workspace: string; relay: Relay }>({
  host: async ({}, use) => {
    const host = new TestHost(await realpath(await mkdtemp(join(tmpdir(), 'filesnap-host-'))))
    await mkdir(host.workspace)
    await host.load()
    await use(host)
    await Promise.all([host.unload(), ...host.otherEngines.map((engine) => engine.close())])
    await rm(host.root, { recursive: true })
  },
  chat: ({ host }, use) => use(host.chat()),
  workspace: ({ host }, use) => use(host.workspace),
  relay: ({ host }, use) => use(host.relay),
})
