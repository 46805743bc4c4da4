import { batch, computed, effect, signal, untracked, type ReadonlySignal } from '@preact/signals'
import type { FileChange, WirePath } from '../../shared/files.ts'
import type { Found } from '../../shared/history.ts'
import type { Timeline } from '../../shared/timeline.ts'
import type { App } from '../app.ts'
import { BisectModel } from '../bisect/model.ts'
import { loadedTimeline, visibleTimeline } from '../live-timeline.ts'
import type { Lane } from './branches.ts'
import { Changes } from './changes.ts'
import { Comparisons } from './comparisons.ts'
import { Cursor } from './cursor.ts'
import { pathsOf } from './entries.ts'
import { History } from './history.ts'
import { countsOf, onlyPaths, withoutOthers } from '../review/list/listed.ts'
import { Request, unwrap } from '../request.ts'
import { type Presence, presenceOf, revertOf } from './presence.ts'
import { Reviewed } from './reviewed.ts'
import { Scale } from './scale.ts'
import { Scope } from './scope.ts'
import { Search, stopIdOf } from './search.ts'
import { markId, type Stop } from './stops.ts'
import { text } from './text.ts'
import { isAcross, sceneOf, unreviewedScene, type Scene, type Side, type View } from './views.ts'

export class TimelineModel {
  readonly scope: Scope
  readonly timeline: ReadonlySignal<Timeline | undefined>
  readonly cursor: Cursor
  readonly scale: Scale
  readonly search: Search
  readonly history: History
  readonly reviewed: Reviewed
  readonly changes: Changes
  readonly bisect: BisectModel
  readonly view: ReadonlySignal<View>
  /** The second side of a comparison. It may be on another branch. */
  readonly pin: ReadonlySignal<Side | undefined>
  /** The files that the review lists. Undefined while loading. */
  readonly files: ReadonlySignal<readonly FileChange[] | undefined>
  /** How many files only others changed during the turn on show, and whether they are listed. */
  readonly othersFiles: ReadonlySignal<number>
  readonly showsOthers = signal(false)
  /** The search's current match, while it is what the tab shows. */
  readonly match: ReadonlySignal<Found | undefined>
  /** How much of an unrelated conversation's turn or step at the thumb is in the files. */
  readonly presence = new Request<Presence>()
  /** The file that the user chose, and the one last on show. */
  readonly #chosenFile = signal<WirePath>()
  #seenFile: WirePath | undefined
  readonly #wantedView = signal<View>('own')
  readonly #pinned = signal<Side>()
  readonly #comparisons: Comparisons
  #turnsSeen = 0
  #jumps = 0
  readonly #jumpsUnderWay = signal(0)

  constructor(
    private readonly app: Pick<App, 'host' | 'timeline'>,
    private readonly session: string,
  ) {
    const { host } = app
    this.scope = new Scope(
      host,
      session,
      computed(() => visibleTimeline(app.timeline(session))),
    )
    this.timeline = this.scope.timeline
    const cursor = (this.cursor = new Cursor(this.timeline))
    const longest = computed(() => Math.max(0, ...cursor.lanes.value.map(({ turns }) => turns.length)))
    this.scale = new Scale(computed(() => longest.value + (this.timeline.value?.earlierTurns ?? 0)))
    this.search = new Search((text, abort) => host.call('find', { session, text }, abort))
    this.history = new History(cursor, host, session)
    this.reviewed = new Reviewed(
      host,
      session,
      computed(() => loadedTimeline(app.timeline(session))),
    )
    this.#comparisons = new Comparisons((span, abort) => host.call('compare', { session, ...span }, abort))
    this.changes = new Changes(this.#comparisons)
    this.bisect = new BisectModel(app, session)
    this.view = computed(() => (cursor.stop.value ? this.#viewAt(cursor.stop.value) : 'own'))
    this.pin = computed(() => {
      const pinned = this.view.value === 'compare' && !this.history.path.value ? this.#pinned.value : undefined
      const lane = pinned && cursor.lanes.value.find((lane) => !isAcross(lane, pinned.lane))
      if (!pinned || !lane) return pinned
      return { lane, stop: cursor.stopsOn(lane).find(({ id }) => id === pinned.stop.id) ?? pinned.stop }
    })

    this.match = computed(() => {
      const match = this.search.current.value
      if (this.history.path.value) return match?.from === this.history.entry.value?.from ? match : undefined
      return match && this.view.value === 'own' && stopIdOf(match) === cursor.major.value?.id ? match : undefined
    })

    // The files are computed apart from the scene, so that the list keeps its identity while they are the same.
    const all = computed(() => this.changes.shown.value?.comparison.files)
    const isAgents = computed(() => this.changes.shown.value?.scene.isAgents)
    const agents = computed(() => all.value && (isAgents.value ? withoutOthers(all.value) : all.value))
    this.othersFiles = computed(() => countsOf(all.value ?? []).files - countsOf(agents.value ?? []).files)
    this.files = computed(() => {
      const entry = this.history.entry.value
      if (entry) return all.value && onlyPaths(all.value, pathsOf(entry))
      return this.showsOthers.value ? all.value : agents.value
    })
  }

  /** Follows the thumb and the host, until the returned function is called. */
  start(): () => void {
    // The tab opens on its own conversation. If turns were added while it was hidden, the thumb goes to the latest.
    const hasGrown = this.timeline.value?.turns.length !== this.#turnsSeen && !this.history.path.value
    if (hasGrown || this.cursor.lane.value?.branch.session !== this.session) this.cursor.look(this.session)
    this.reviewed.reload()

    const revision = computed(() => this.timeline.value?.revision)
    const isAway = computed(() => this.cursor.lane.value?.branch.unrelated || this.pin.value?.lane.branch.unrelated)
    const visit = computed(() => isAway.value && `${this.cursor.stop.value?.id} ${this.timeline.value?.marks.length}`)
    let shownRevision: string | undefined
    let shownEdition = this.timeline.value?.edition
    const stops = [
      effect(() => {
        if (revision.value !== shownRevision) this.#comparisons.forgetLive()
        shownRevision = revision.value
        // A purged secret must leave the screen, and every cache behind it.
        const edition = this.timeline.peek()?.edition
        if (edition !== shownEdition) this.changes.stop()
        shownEdition = edition
        this.#show()
      }),
      effect(() => {
        void [revision.value, this.scope.isWhole.value]
        untracked(() => {
          this.search.refresh()
          void this.scope.refresh()
          void this.history.refresh()
        })
      }),
      // An unrelated conversation stays only while a marker is in it.
      effect(() => {
        if (!isAway.value && this.#jumpsUnderWay.value === 0) untracked(() => this.scope.visited.cancel())
      }),
      effect(() => {
        void visit.value
        untracked(() => this.#askPresence())
      }),
      // The unreviewed view belongs to Now, so choosing another stop leaves that view.
      effect(() => {
        if (this.#wantedView.value === 'unreviewed' && this.cursor.stop.value?.kind !== 'now') this.setView('own')
      }),
    ]
    return () => {
      this.#turnsSeen = this.timeline.value?.turns.length ?? 0
      for (const stop of stops) stop()
      for (const part of [this.changes, this.search]) part.stop()
    }
  }

  /** Fetches everything again, as after a refusal or when the user comes back from an editor. */
  refresh(): void {
    this.#comparisons.forgetLive()
    this.reviewed.reload()
    void this.history.refresh()
    this.#askPresence({ keep: true })
    this.#show()
  }

  #askPresence(options?: { keep: boolean }): void {
    const [stop, lane, timeline] = [this.cursor.stop.value, this.cursor.lane.value, this.timeline.value]
    if (!lane?.branch.unrelated || !timeline || (stop?.kind !== 'turn' && stop?.kind !== 'step'))
      return this.presence.cancel()
    const request = { session: this.session, request: revertOf(stop, lane.branch.session) }
    void this.presence.run(
      async (abort) => presenceOf(stop, unwrap(await this.app.host.call('plan', request, abort)).files, timeline),
      options,
    )
  }

  setView(view: View): void {
    const { cursor } = this
    batch(() => {
      this.#wantedView.value = view
      if (view === 'unreviewed') {
        this.history.close()
        cursor.look(this.session)
        cursor.moveTo(cursor.stops.value.at(-1))
      } else if (view === 'compare') {
        cursor.hold()
        const stops = cursor.stops.value
        this.#pinned.value ??= this.#sideAt(cursor.stop.value?.id === stops.at(-1)?.id ? stops[0] : stops.at(-1))
      }
    })
  }

  /** Compares the files after the last turn of the conversation on the rail with those after another's. */
  compareWith(other: Lane): void {
    const { cursor } = this
    const lastOf = (stops: Stop[]): Stop => stops.findLast(({ kind }) => kind === 'turn') ?? stops.at(-1)!
    batch(() => {
      this.history.close()
      cursor.moveTo(lastOf(cursor.stops.value))
      this.#pinned.value = { lane: other, stop: lastOf(cursor.stopsOn(other)) }
      this.setView('compare')
    })
  }

  pinAt(stop: Stop | undefined): void {
    if (!stop) return
    batch(() => {
      this.#pinned.value = this.#sideAt(stop)
      this.setView('compare')
    })
  }

  showWhole(isWhole: boolean): void {
    batch(() => {
      if (!isWhole && this.cursor.lane.value?.branch.unrelated) this.cursor.look(this.session)
      this.scope.isWhole.value = isWhole
    })
  }

  /** Shows what the turn with this key changed, or one of its steps. `session` has the turn, if no related one does. */
  showTurn(key: string, step?: number, session?: string): Promise<void> {
    const visit = session && !this.cursor.laneOfTurn(key) ? () => this.scope.visit(session) : undefined
    return this.#jump(visit, () => {
      if (!this.cursor.laneOfTurn(key)) return
      this.#showOwn(this.session)
      this.cursor.showTurn(key, step)
    })
  }

  /** Whether all is as `showTurn` would leave it. */
  isShowingTurn(key: string, step?: number): boolean {
    const { stop, lane } = this.cursor
    const shown = stop.value
    const isOnRelative = lane.value?.branch.session !== this.session && !lane.value?.branch.unrelated
    if (this.history.path.value || this.view.value !== 'own' || isOnRelative) return false
    if (shown?.kind === 'step') return shown.turn.key === key && shown.step.step === step
    return shown?.kind === 'turn' && shown.turn.key === key && step === undefined
  }

  /** Shows the changes made just before the turn with this key, or else those since the last turn. */
  showOutside(key: string | undefined): void {
    batch(() => {
      this.#showOwn(this.session)
      const stops = this.cursor.stops.value
      this.cursor.moveTo(stops.find((stop) => stop.kind === 'outside' && stop.turn.key === key) ?? stops.at(-1))
    })
  }

  async markReviewed(): Promise<void> {
    const files = this.files.value
    if (!files || this.changes.loading.value || this.reviewed.isBusy) return
    await this.reviewed.mark(files)
    this.refresh()
  }

  /** Chooses a file. The user is now reading it, so a new turn no longer moves the thumb. */
  focus(path: WirePath): void {
    batch(() => {
      this.#chosenFile.value = path
      this.cursor.hold()
    })
  }

  /** Notes the file on show, chosen or not, so that the next stop opens on it too. */
  saw(path: WirePath): void {
    this.#seenFile = path
  }

  /** The file to stay on while the thumb moves. */
  focusedIn(files: readonly WirePath[]): WirePath | undefined {
    const match = files.find(({ path }) => path === this.match.value?.path)
    return this.#chosenFile.value ?? match ?? this.#seenFile
  }

  /** Goes to the next or previous match of the search. */
  async find(delta: 1 | -1): Promise<void> {
    const match = (await this.search.settled()) && this.search.neighbour(delta)
    if (match) await this.showMatch(match)
  }

  /** Shows a match in its turn, at its named point or, for a change that is in no turn, in the file's history. */
  async showMatch(match: Found): Promise<void> {
    const { origin, session, point, path, from } = match
    batch(() => {
      this.search.choose(match)
      this.#chosenFile.value = undefined
    })
    if (origin) return this.showTurn(origin.key, origin.step, origin.session)
    if (point && session) {
      const isKnown = this.timeline.value?.marks.some((mark) => mark.point === point)
      await this.#jump(isKnown ? undefined : () => this.scope.visit(session), () => this.#showMark(point, session))
    } else if (path) {
      const { history } = this
      if (this.cursor.lane.value?.branch.session !== this.session) this.cursor.look(this.session)
      await this.#jump(
        () => history.open({ path }),
        () => history.choose(history.entries.value.find((entry) => entry.from === from)),
      )
    }
  }

  /** Loads what a place needs and goes there, unless the user has asked for another place meanwhile. */
  async #jump(load: (() => Promise<void>) | undefined, arrive: () => void): Promise<void> {
    const ticket = ++this.#jumps
    this.#jumpsUnderWay.value++
    if (load) await load()
    batch(() => {
      if (ticket === this.#jumps) arrive()
      this.#jumpsUnderWay.value--
    })
  }

  #showMark(point: string, session: string): void {
    const { cursor } = this
    const lanes = cursor.lanes.value
    const own = (wanted: string): Lane[] => lanes.filter(({ branch }) => branch.session === wanted)
    for (const lane of [...own(this.session), ...own(session), ...lanes]) {
      const stop = cursor.stopsOn(lane).find(({ id }) => id === markId(point))
      if (stop) return this.#showOwn(lane.branch.session, stop)
    }
  }

  /** Shows what happened at a conversation's stop, or else in its latest turn. */
  #showOwn(session: string, stop?: Stop): void {
    this.history.close()
    this.setView('own')
    this.cursor.look(session, stop)
  }

  #sideAt(stop: Stop | undefined): Side | undefined {
    const lane = this.cursor.lane.value
    return stop && lane && { stop, lane }
  }

  #viewAt(stop: Stop): View {
    const wanted = this.#wantedView.value
    // What is unreviewed is known only with all the turns.
    return wanted === 'unreviewed' && (stop.kind !== 'now' || this.timeline.value?.earlierTurns) ? 'own' : wanted
  }

  #show(): void {
    const [scene, ...next] = this.history.path.value ? this.#historyScenes() : this.#railScenes()
    if (!scene) return
    const spans = next.flatMap(({ span }) => span ?? [])
    untracked(() => void this.changes.show(scene, spans))
  }

  /** The scene at the thumb, then those of its neighbours. */
  #railScenes(): Scene[] {
    if (this.view.value === 'unreviewed') return [unreviewedScene(this.reviewed.unreviewed.value)]
    const stops = this.cursor.stops.value
    const index = stops.indexOf(this.cursor.major.value!)
    const near = [this.cursor.stop.value, stops[index - 1], stops[index + 1]].flatMap(
      (stop) => this.#sideAt(stop) ?? [],
    )
    return near.map((side) => sceneOf(this.#viewAt(side.stop), side, this.pin.value))
  }

  #historyScenes(): Scene[] {
    const { history } = this
    const labels = { before: text.before, after: text.after }
    return [history.entry.value, history.neighbour(-1), history.neighbour(1)].flatMap((entry) =>
      entry
        ? { span: { from: entry.from, to: entry.to, session: history.session }, labels, nothing: text.nothing.outside }
        : [],
    )
  }
}

const models = new WeakMap<App, Map<string, TimelineModel>>()

/** The shell unmounts a tab that is not showing. The model outlives it, so the user finds the thumb where it was. */
export function modelOf(app: App, session: string): TimelineModel {
  const ofApp = models.get(app) ?? new Map<string, TimelineModel>()
  const model = ofApp.get(session) ?? new TimelineModel(app, session)
  models.set(app, ofApp.set(session, model))
  return model
}
