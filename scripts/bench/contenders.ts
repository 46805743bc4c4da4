import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { TaskError } from '../tools.ts'

/** One way to snapshot a tree. Each has a store of its own. */
export interface Contender {
  store: string
  /** Returns the point. */
  capture(): Promise<string>
  /** These two return how many files differ. */
  diff(from: string, to: string): Promise<number>
  preview(point: string): Promise<number>
  /** With a rescue. */
  restore(point: string): Promise<void>
}

/** Nothing but the process is in the time: no shell and no wrapper. */
export function execute(program: string, args: string[], cwd: string, env: Record<string, string> = {}): string {
  const done = spawnSync(program, args, { cwd, env: { ...process.env, ...env }, encoding: 'utf8', maxBuffer: 1 << 28 })
  if (done.status !== 0) throw new TaskError(`${program} ${args.join(' ')} failed: ${done.error ?? done.stderr}`)
  return done.stdout
}

const countLines = (text: string, holding = ''): number =>
  text.split('\n').filter((line) => line && line.includes(holding)).length

/** A Git directory apart from the project's, as most agents keep one, and tuned for many files. */
export function shadowGit(dir: string, store: string): Contender {
  const env = { GIT_DIR: store, GIT_WORK_TREE: dir, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' }
  const git = (...args: string[]): string => execute('git', args, dir, env)
  git('init', '--quiet')
  const tuning = { 'core.untrackedCache': 'true', 'index.version': '4', 'feature.manyFiles': 'true', 'gc.auto': '0' }
  for (const setting of Object.entries(tuning)) git('config', ...setting)
  mkdirSync(join(store, 'info'), { recursive: true })
  writeFileSync(join(store, 'info', 'attributes'), '* -text -filter -ident\n')

  const capture = async (): Promise<string> => {
    git('add', '-A')
    return git('write-tree').trim()
  }
  return {
    store,
    capture,
    diff: async (from, to) => countLines(git('diff-tree', '-r', '--name-status', from, to)),
    preview: async (point) => countLines(git('add', '-A') + git('diff-index', '--cached', '--name-status', point)),
    async restore(point) {
      await capture()
      git('read-tree', '--reset', '-u', point)
    },
  }
}

type Ask = (...args: string[]) => Promise<string>

function filesnap(store: string, ask: Ask): Contender & { ask: Ask } {
  const point = (turn: string): string[] => ['--session', 'bench', '--turn', turn]
  return {
    store,
    ask,
    async capture() {
      const turn = crypto.randomUUID()
      await ask('capture', ...point(turn))
      return turn
    },
    diff: async (from, to) => countLines(await ask('diff', '--from', from, '--to', to), '"diff.file"'),
    preview: async (turn) => countLines(await ask('diff', '--to', turn), '"diff.file"'),
    restore: async (turn) => void (await ask('restore', ...point(turn))),
  }
}

export function oneShot(engine: string, dir: string, store: string): Contender & { ask: Ask } {
  return filesnap(store, async (...args) => execute(engine, ['--data-dir', store, ...args], dir))
}

export interface Resident extends Contender {
  ask: Ask
  /** In MB, from the kernel: `VmHWM` is the peak and `VmRSS` the present. Linux only. */
  memory(field: 'VmHWM' | 'VmRSS'): number
  stop(): Promise<void>
}

export function resident(engine: string, dir: string, store: string): Resident {
  const child = spawn(engine, ['--data-dir', store, 'serve'], { cwd: dir, stdio: ['pipe', 'pipe', 'inherit'] })
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]()
  const ask: Ask = async (...args) => {
    child.stdin.write(`${JSON.stringify({ id: 1, args })}\n`)
    let answer = ''
    for (;;) {
      const { value: line = '"type":"exit"' } = await lines.next()
      answer += `${line}\n`
      if (line.includes('"type":"exit","code":0')) return answer
      if (line.includes('"type":"exit"')) throw new TaskError(`${args.join(' ')} failed: ${answer}`)
    }
  }
  return {
    ...filesnap(store, ask),
    memory(field) {
      const status = process.platform === 'linux' ? readFileSync(`/proc/${child.pid}/status`, 'utf8') : ''
      return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1000
    },
    async stop() {
      child.stdin.end()
      await once(child, 'exit')
    },
  }
}
