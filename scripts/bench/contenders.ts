import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Served } from './served.ts'
import { execute } from './shell.ts'

/** One way to snapshot a tree. Each has a store of its own. */
export interface Contender {
  name: string
  store: string
  /** Returns the point. */
  capture(): Promise<string>
  stop?(): Promise<void>
  /** In MB: the peak so far, or the present. */
  memory?(field: 'VmHWM' | 'VmRSS'): number
}

/** One that is also compared on diffs and restores. */
export interface Rewinder extends Contender {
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
export async function shadowGit(dir: string, store: string): Promise<Rewinder> {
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
    name: 'Shadow git',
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

function filesnap(name: string, store: string, ask: Ask): Rewinder & { ask: Ask } {
  const point = (turn: string): string[] => ['--session', 'bench', '--turn', turn]
  const diff = async (...args: string[]): Promise<number> => countLines(await ask('diff', ...args), '"diff.file"')
  return {
    name,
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

export function oneShot(engine: string, dir: string, store: string): Rewinder & { ask: Ask } {
  return filesnap('Per call', store, (...args) => execute(engine, '--cwd', dir, '--data-dir', store, ...args))
}

export function resident(
  engine: string,
  dir: string,
  store: string,
  watcher = true,
): Required<Rewinder> & { ask: Ask } {
  const served = new Served(engine, dir, store, { watcher })
  const ask: Ask = async (...args) => (await served.ask(...args)).join('\n')
  return {
    ...filesnap(watcher ? 'Watching' : 'Walking', store, ask),
    memory: (field) => served.memory(field),
    stop: () => served.stop(),
  }
}
