import { parseArgs } from 'node:util'
import { TaskError } from '../tools.ts'

export interface Options<Name extends string> {
  /** The trees or sizes to measure. */
  subjects: string[]
  rounds: number | undefined
  /** Whether `--only` lets a row through. */
  wants(row: string): boolean
  /** What `--with` names. */
  chosen: Name[]
  rebuild: boolean
}

/** The benchmarks share their flags. `choices` are what `--with` may name, and its default. */
export function readOptions<Name extends string>(args: string[], choices: readonly Name[] = []): Options<Name> {
  const withFlag = choices.length > 0 ? ` [--with ${choices.join(',')}]` : ''
  const refuse = (cause: string): never => {
    throw new TaskError(`${cause}\nThe flags are [--rounds <n>] [--only <part of a row's name>,…]${withFlag}.`)
  }
  const text = { type: 'string' } as const
  const options = { rounds: text, only: text, with: text, rebuild: { type: 'boolean' } } as const
  const parse = (): ReturnType<typeof parseArgs<{ options: typeof options; allowPositionals: true }>> => {
    try {
      return parseArgs({ args, options, allowPositionals: true })
    } catch (error) {
      return refuse((error as Error).message)
    }
  }
  const { values, positionals } = parse()
  if (values.rounds !== undefined && !/^[1-9]\d*$/.test(values.rounds)) refuse('--rounds takes a whole number above 0.')
  const parts = (values.only ?? '').toLowerCase().split(',')
  const choose = (name: string): Name => choices.find((choice) => choice === name) ?? refuse(`There is no "${name}".`)
  return {
    subjects: positionals,
    rounds: values.rounds === undefined ? undefined : Number(values.rounds),
    wants: (row) => parts.some((part) => row.toLowerCase().includes(part)),
    chosen: values.with?.split(',').map(choose) ?? [...choices],
    rebuild: values.rebuild ?? false,
  }
}
