import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { TaskError } from '../tools.ts'
import { execute } from './shell.ts'

/** One way to snapshot a tree. Each has a store of its own. */
export interface Contender {
  store: string
  /** Returns the point. */
  capture(): Promise<string>
  /** These three return how many files differ. */
  diff(from: string, to: string): Promise<number>
  diffWithLines(from: string, to: string): Promise<number>
  preview(point: string): Promise<number>
  /** With a rescue. */
  restore(point: string): Promise<void>
}

const countLines = (text: string, holding = ''): number =>
  text.split('\n').filter((line) => line && line.includes(holding)).length

/** A Git directory apart from the project's, as most agents keep one, and tuned for many files. */
export async function shadowGit(dir: string, store: string): Promise<Contender> {
  const git = (...args: string[]): Promise<string> =>
    execute('git', '-C', dir, '--git-dir', store, '--work-tree', dir, ...args)
  await git('init', '--quiet')
  const tuning = { 'core.untrackedCache': 'true', 'index.version': '4', 'feature.manyFiles': 'true', 'gc.auto': '0' }
  for (const setting of Object.entries(tuning)) await git('config', ...setting)
  mkdirSync(join(store, 'info'), { recursive: true })
  writeFileSync(join(store, 'info', 'attributes'), '* -text -filter -ident\n')

  const capture = async (): Promise<string> => {
    await git('add', '-A')
    return (await git('write-tree')).trim()
  }
  return {
    store,
    capture,
    diff: async (from, to) => countLines(await git('diff-tree', '-r', '--name-status', from, to)),
    diffWithLines: async (from, to) => countLines(await git('diff-tree', '-r', '--numstat', from, to)),
    preview: async (point) =>
      countLines((await git('add', '-A')) + (await git('diff-index', '--cached', '--name-status', point))),
    async restore(point) {
      await capture()
      await git('read-tree', '--reset', '-u', point)
    },
  }
}

type Ask = (...args: string[]) => Promise<string>

function filesnap(store: string, ask: Ask): Contender & { ask: Ask } {
  const point = (turn: string): string[] => ['--session', 'bench', '--turn', turn]
  const diff = async (...args: string[]): Promise<number> => countLines(await ask('diff', ...args), '"diff.file"')
  return {
    store,
    ask,
    async capture() {
      const turn = crypto.randomUUID()
      await ask('capture', ...point(turn))
      return turn
    },
    diff: (from, to) => diff('--names', '--from', from, '--to', to),
    diffWithLines: (from, to) => diff('--from', from, '--to', to),
    preview: (turn) => diff('--to', turn),
    restore: async (turn) => void (await ask('restore', ...point(turn))),
  }
}

export function oneShot(engine: string, dir: string, store: string): Contender & { ask: Ask } {
  return filesnap(store, (...args) => execute(engine, '--cwd', dir, '--data-dir', store, ...args))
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
