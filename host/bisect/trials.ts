// The runs of one search. Equal files are run once, however they were arrived at.
import type { Trial, Verdict } from '../../shared/bisect.ts'
import type { CheckedOut } from '../../shared/wire.ts'
import { withOutput } from '../support/output.ts'
import type { Copy, Method } from './copy.ts'
import type { State } from './line.ts'
import type { Judgement, Run } from './verdicts.ts'

export interface Tried extends Pick<CheckedOut, 'carried' | 'output' | 'installs'> {
  run: Run
  /** Its place in the list of trials. */
  position: number
}

const keyOf = ({ contents }: State, { carry, moves, build }: Method): string =>
  JSON.stringify([contents, carry, moves, build])

export class Trials {
  list: Trial[] = []
  lent: string[] = []
  readonly #byState = new Map<string, Tried>()
  readonly #byFiles = new Map<string, Pick<Tried, 'run' | 'position'>>()

  constructor(
    private readonly copy: Copy,
    private readonly onChange: () => void,
  ) {}

  get all(): Tried[] {
    return [...this.#byState.values()]
  }

  known(state: State, method: Method): Tried | undefined {
    return this.#byState.get(keyOf(state, method))
  }

  async try(state: State, method: Method): Promise<Tried> {
    const known = this.known(state, method)
    if (known) return known
    const laid = await this.copy.layOut(state.moment.point, method)
    const scripts = await this.copy.carryScripts(method)
    const files = JSON.stringify([laid.contents, scripts, method.build])
    this.lent = laid.lent
    const ran = this.#byFiles.get(files) ?? (await this.#run(state, laid, method))
    const tried = { ...ran, carried: [...laid.carried, ...scripts], output: laid.output, installs: laid.installs }
    this.#byFiles.set(files, ran)
    this.#byState.set(keyOf(state, method), tried)
    return tried
  }

  /** A run may be judged again, once it is known which tests the search is about. */
  async judge(state: State, method: Method, by: (run: Run) => Judgement): Promise<Verdict> {
    const { run, position } = await this.try(state, method)
    const { verdict, remark } = by(run)
    this.#show(position, { verdict, remark })
    return verdict
  }

  async #run({ moment }: State, laid: CheckedOut, method: Method): Promise<Pick<Tried, 'run' | 'position'>> {
    const position = this.list.length
    const isOwn = method.carry.length === 0 && this.all.some(({ carried }) => carried.length > 0)
    this.list = [...this.list, { ...moment, variant: method.build ? 'built' : isOwn ? 'own' : undefined, output: '' }]
    this.onChange()
    const show = (text: string): void => this.#show(position, { output: withOutput(this.list[position]!.output, text) })
    const run = await this.copy.run(laid, method, show)
    this.#show(position, { exitCode: run.exitCode, denied: run.denied })
    return { run, position }
  }

  #show(position: number, change: Partial<Trial>): void {
    this.list = this.list.with(position, { ...this.list[position]!, ...change })
    this.onChange()
  }
}
