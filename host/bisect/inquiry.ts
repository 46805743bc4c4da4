// Decides what to try next: finds a state that passes, by one method after another, and then the break after it.
import type { Bisection, BisectRequest, Culprit } from '../../shared/bisect.ts'
import { allTests, exactly, failingTests, namedIn, type Needed, neededOf } from './carrying.ts'
import type { Copy, Method } from './copy.ts'
import { type Compare, describeCulprit, MAX_FILES } from './culprit.ts'
import type { Line, State } from './line.ts'
import { type Bounds, everyState, findPassQuickly, firstPassing, type Judge, narrow } from './search.ts'
import type { Tried, Trials } from './trials.ts'
import { judge, judgeAlone, type Standard } from './verdicts.ts'

/** The look at every state ends when it has had both this many runs and this much time. */
const PATIENCE = { runs: 20, ms: 60_000 }
/** The look for a pass ends after this many runs that hit the time limit. */
const MAX_TIMEOUTS = 3
/** How many times files that the tests need are added to those that are carried back. */
const MAX_ADDITIONS = 4

interface Break extends Bounds {
  method: Method
  standard: Standard
  /** The files that were carried back because the tests need them. */
  needed?: string[]
}

type Answer = Partial<Bisection>

export class Inquiry {
  readonly #states: State[]
  /** The indexes of the states between turns. */
  readonly #turns: number[]
  /** The index of the state that is taken for today's. */
  #end = 0
  /** The latest state that lacks code which today's tests need. */
  #horizon: Bisection['horizon']

  constructor(
    private readonly request: BisectRequest,
    private readonly line: Line,
    private readonly copy: Copy,
    private readonly trials: Trials,
    private readonly asker: string,
    private readonly compare: Compare,
  ) {
    this.#states = line.states
    this.#turns = [...line.states.keys()].filter(
      (index) => !line.states[index]!.isInner || index === line.states.length - 1,
    )
  }

  async answer(): Promise<Answer> {
    const { command, carry = [], ownTests } = this.request
    const own: Method = { carry: [], hasAllTests: false }
    const todays: Method = ownTests ? own : { carry: [...allTests(command), ...carry], hasAllTests: true }
    // The later end goes first, before the agent changes it. If it is skipped, it moves inwards.
    let verdict
    for (this.#end of this.#turns.toReversed()) {
      verdict = await this.trials.judge(this.#states[this.#end]!, todays, judgeAlone)
      if (verdict !== 'skip') break
    }
    if (verdict !== 'fail') return { outcome: verdict === 'pass' ? 'passes' : 'untestable' }
    const today = (await this.#try(this.#end, todays)).run

    let found = await this.#find(todays)
    if (!found && today.isUnknownCommand) return { outcome: 'unrunnable' }
    const carried = new Set(this.trials.all.flatMap((tried) => tried.carried))
    const failing = failingTests(carried, today.places)
    const onlyFailing = failing && { carry: [...failing, ...carry], hasAllTests: false }
    if (onlyFailing) found ??= await this.#find(onlyFailing)
    found ??= await this.#findAfterBuild(todays, this.trials.all)
    found ??= await this.#find(todays, 'everywhere')
    if (carried.size > 0) found ??= await this.#findWithNeeded(onlyFailing ?? todays)
    if (carried.size > 0) found ??= (await this.#find(own)) ?? (await this.#find(own, 'everywhere'))
    if (found && !found.method.build) {
      // If the build's output changed with it, this may only be when somebody built.
      const sides = [await this.#try(found.good, found.method), await this.#try(found.bad, found.method)]
      found = (await this.#findAfterBuild(found.method, sides, found)) ?? found
    }
    const { build } = this.copy
    const rebuilt = build && this.trials.known(this.#states[this.#end]!, { ...todays, build })
    if (rebuilt && rebuilt.run.exitCode === 0) return { outcome: 'passes', build }
    const decisive = [...namedIn(`${command}\n${today.places}`, carried), ...(found?.needed ?? [])]
    return { decisive, ...(found ? await this.#describe(found, todays) : this.#giveUp(todays)) }
  }

  /**
   * A test may need a file that is younger than the bug. With today's version of it, earlier states can be judged. A file
   * that has only moved may hold the bug, so each state keeps its own version of that.
   */
  async #findWithNeeded(tests: Method): Promise<Break | undefined> {
    const needed: string[] = []
    let moves: [string, string][] = []
    let [method, runsFrom] = [tests, this.#end]
    for (let round = 0; round < MAX_ADDITIONS; round++) {
      const lack = await this.#latestLack(method, runsFrom)
      if (!lack) return undefined
      if (lack.files.length > 0)
        this.#horizon ??= { moment: this.#states[lack.index]!.moment, files: lack.files.slice(0, MAX_FILES) }
      needed.push(...lack.files)
      moves = [...lack.moves, ...moves]
      // The user's rules come last, so that they decide.
      method = { ...tests, moves, carry: [...needed.map(exactly), ...tests.carry] }
      runsFrom = lack.index + 1
      const found = await this.#find(method)
      if (found) return { ...found, needed }
    }
    return undefined
  }

  /** The state just before the tests can first run, and the files that then came. They can run at `runsFrom`. */
  async #latestLack(method: Method, runsFrom: number): Promise<(Needed & { index: number }) | undefined> {
    const standard = { today: (await this.#try(this.#end, method)).run, hasAllTests: method.hasAllTests }
    const lacksCode: Judge = async (index) => {
      await this.#judge(method, standard)(index)
      return judge((await this.#try(index, method)).run, standard).remark === 'missing' ? 'pass' : 'fail'
    }
    const { good: index } = await narrow({ good: -1, bad: runsFrom }, [...this.#states.keys()], lacksCode)
    if (index < 0) return undefined
    const { run, carried } = await this.#try(index, method)
    const changes = await this.compare(this.#states[index]!, this.#states[index + 1]!)
    const needed = neededOf(changes, carried, run.unloaded)
    return needed.files.length + needed.moves.length > 0 ? { index, ...needed } : undefined
  }

  #try(index: number, method: Method): Promise<Tried> {
    return this.trials.try(this.#states[index]!, method)
  }

  #judge(method: Method, standard: Standard, states = this.#states): Judge {
    return (index) => this.trials.judge(states[index]!, method, (run) => judge(run, standard))
  }

  async #findAfterBuild(method: Method, seen: Tried[], hint?: Bounds): Promise<Break | undefined> {
    const { build } = this.copy
    if (!build || new Set(seen.map(({ output }) => output)).size < 2) return undefined
    return this.#find({ ...method, build }, hint)
  }

  /** `where` may be the bounds that another method gave, which are tried first. */
  async #find(method: Method, where?: 'everywhere' | Bounds): Promise<Break | undefined> {
    const end = this.#end
    if ((await this.trials.judge(this.#states[end]!, method, judgeAlone)) !== 'fail') return undefined
    const standard = { today: (await this.#try(end, method)).run, hasAllTests: method.hasAllTests }
    const probe = this.#judge(method, standard)
    const [runsBefore, startedAt] = [this.trials.list.length, Date.now()]
    const isInTime = (): boolean => this.trials.list.filter(({ remark }) => remark === 'timeout').length < MAX_TIMEOUTS
    const isPatient = (): boolean =>
      isInTime() && (this.trials.list.length - runsBefore < PATIENCE.runs || Date.now() - startedAt < PATIENCE.ms)
    const good =
      where === 'everywhere'
        ? await firstPassing(everyState(end, this.#turns), probe, isPatient)
        : ((await firstPassing(where ? [where.good] : [], probe)) ??
          (await findPassQuickly(end, this.#turns, probe, isInTime)))
    if (good === undefined) return undefined

    const failedThen = (await this.#try(good, method)).run.failed
    const broken = standard.today.failed.filter((name) => !failedThen.includes(name))
    const isHintRight =
      typeof where === 'object' && (await this.#judge(method, { ...standard, broken })(where.bad)) === 'fail'
    return this.#narrow({ good, bad: isHintRight ? where.bad : end }, method, { ...standard, broken })
  }

  /** Finds a break that has lasted until today. One that was mended since is not today's. */
  async #narrow(bounds: Bounds, method: Method, standard: Standard): Promise<Break> {
    const [all, end, judgeAt] = [[...this.#states.keys()], this.#end, this.#judge(method, standard)]
    const found = { ...(await narrow(await narrow(bounds, this.#turns, judgeAt), all, judgeAt)), method, standard }

    const restored = all.filter((index) => found.bad < index && index < end && this.#states[index]!.followsRestore)
    const mended = await firstPassing(await this.#touching(found, restored.toReversed()), judgeAt)
    if (mended !== undefined) return this.#narrow({ good: mended, bad: end }, method, standard)

    const { failed } = (await this.#try(found.bad, method)).run
    const later = standard.broken?.filter((name) => !failed.includes(name)) ?? []
    if (later.length === 0 || later.length === standard.broken?.length) return found
    const next = await this.#narrow({ good: found.bad, bad: end }, method, { ...standard, broken: later })
    const beforeNext = (await this.#try(next.good, method)).run
    return judge(beforeNext, standard).verdict === 'pass' ? next : found
  }

  /** Those of the states in which a file of the break has just changed. */
  async #touching({ good, bad }: Bounds, indexes: number[]): Promise<number[]> {
    if (indexes.length === 0) return []
    const paths = await this.#changed(this.#states[good]!, this.#states[bad]!)
    const touching: number[] = []
    for (const index of indexes) {
      const changed = await this.#changed(this.#states[index - 1]!, this.#states[index]!)
      if ([...changed].some((path) => paths.has(path))) touching.push(index)
    }
    return touching
  }

  async #changed(from: State, to: State): Promise<Set<string>> {
    return new Set((await this.compare(from, to)).map(({ path }) => path))
  }

  async #describe(found: Break, todays: Method): Promise<Answer> {
    const { good, bad, method, standard } = found
    const culprit = (await this.#outlasting(found)) ?? (await this.#name(this.#states.slice(good), bad - good))
    let withTest = false
    if (method.carry.length === 0 && todays.carry.length > 0) {
      const withTodays = { ...todays, build: method.build }
      const verdict = await this.#judge(withTodays, { ...standard, hasAllTests: true })(good)
      const changed = await this.#changed(this.#states[good]!, this.#states[bad]!)
      withTest = verdict !== 'pass' && (await this.#try(good, withTodays)).carried.some((path) => changed.has(path))
    }
    // A new test may have shown a fault from where it cannot run. Only one that was rewritten had passed.
    if (withTest && this.#horizon && (await this.#addsTests(found))) return this.#giveUp(todays)
    const packages = this.#packages(withTest ? this.trials.all : [await this.#try(bad, method)])
    return { outcome: 'found', ...culprit, withTest: withTest || undefined, build: method.build, packages }
  }

  async #addsTests({ good, bad, method }: Break): Promise<boolean> {
    const [before, after] = [(await this.#try(good, method)).run, (await this.#try(bad, method)).run]
    return !before.total || !after.total || after.total > before.total
  }

  /** A rewind leaves what others did meanwhile, so a break that shows after one may have been made before it. */
  async #outlasting({ good, bad, method, standard }: Break): Promise<Culprit | undefined> {
    const { passedOver } = this.#states[bad]!
    if (!passedOver?.states.length || bad !== good + 1) return undefined
    const states = [this.#states[good]!, ...passedOver.states]
    const judgeAt = this.#judge(method, standard, states)
    if ((await judgeAt(states.length - 1)) !== 'fail') return undefined
    const inner = await narrow({ good: 0, bad: states.length - 1 }, [...states.keys()], judgeAt)
    const culprit = await this.#name(states.slice(inner.good), inner.bad - inner.good)
    const stayed = await this.#changed(this.#states[good]!, this.#states[bad]!)
    return culprit.session !== passedOver.session && culprit.files.some((path) => stayed.has(path))
      ? culprit
      : undefined
  }

  #name(states: State[], bad: number): Promise<Culprit> {
    return describeCulprit(states, bad, this.line.turns, this.asker, this.compare)
  }

  #giveUp(todays: Method): Answer {
    const judged = this.trials.list.filter(({ verdict, remark }) => verdict !== 'skip' || remark)
    const untried = this.#states.slice(0, this.#end).filter((state) => !this.trials.known(state, todays))
    return {
      outcome: judged.length < 2 && this.trials.list.length > judged.length ? 'untestable' : 'fails',
      horizon: this.#horizon,
      untried: new Set(untried.map(({ contents }) => contents)).size || undefined,
      packages: this.#packages(this.trials.all),
    }
  }

  #packages(tried: Tried[]): Bisection['packages'] {
    const installs = this.request.install ? [] : tried.flatMap((one) => one.installs)
    const [first] = installs
    return first && { files: [...new Set(installs.flatMap(({ files }) => files))], line: first.remedy.line }
  }
}
