import { batch, computed, effect, signal, untracked, type ReadonlySignal } from '@preact/signals'
import type { WirePath } from '../../shared/files.ts'
import type { Timeline } from '../../shared/timeline.ts'
import type { App } from '../app.ts'
import { loadedTimeline } from '../live-timeline.ts'
import { Changes } from './changes.ts'
import { Comparisons } from './comparisons.ts'
import { Cursor } from './cursor.ts'
import { History } from './history.ts'
import { Scale } from './scale.ts'
import { Search } from './search.ts'
import { isMoment, type Stop } from './stops.ts'
import { text } from './text.ts'
import { sceneOf, type Scene, type View } from './views.ts'

/** All that the Timeline tab knows about one conversation. */
export class TimelineModel {
  readonly timeline: ReadonlySignal<Timeline | undefined>
  readonly cursor: Cursor
  readonly scale: Scale
  readonly search: Search
  readonly history: History
  readonly changes: Changes
  readonly view: ReadonlySignal<View>
  /** The second stop of a comparison. It may be on another branch. */
  readonly pin: ReadonlySignal<Stop | undefined>
  /** The file that the user chose, and the one last on show. */
  readonly #chosenFile = signal<WirePath>()
  #seenFile: WirePath | undefined
  readonly #wantedView = signal<View>('own')
  readonly #pinned = signal<Stop>()
  readonly #comparisons: Comparisons
  #turnsSeen = 0

  constructor(app: Pick<App, 'host' | 'timeline'>, session: string) {
    const { host } = app
    this.timeline = computed(() => loadedTimeline(app.timeline(session)))
    const cursor = (this.cursor = new Cursor(this.timeline))
    this.scale = new Scale(computed(() => Math.max(0, ...cursor.lanes.value.map(({ turns }) => turns.length))))
    this.search = new Search(cursor, session, (text, abort) => host.call('search', { session, text }, abort))
    this.history = new History(cursor, (path, abort) => host.call('fileHistory', { session, ...path }, abort))
    this.#comparisons = new Comparisons((span, abort) => host.call('compare', { session, ...span }, abort))
    this.changes = new Changes(this.#comparisons)
    this.view = computed(() => (cursor.stop.value ? this.#viewAt(cursor.stop.value) : 'own'))
    this.pin = computed(() => {
      const pinned = this.view.value === 'compare' && !this.history.path.value ? this.#pinned.value : undefined
      return pinned && (cursor.stops.value.find(({ id }) => id === pinned.id) ?? pinned)
    })
  }

  /** Follows the thumb and the host, until the returned function is called. */
  start(): () => void {
    // If turns were added while the tab was hidden, the thumb goes to the latest.
    if (this.timeline.value?.turns.length !== this.#turnsSeen && !this.history.path.value) this.cursor.follow()

    const revision = computed(() => this.timeline.value?.revision)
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
        void revision.value
        untracked(() => {
          this.search.refresh()
          void this.history.refresh()
        })
      }),
    ]
    return () => {
      this.#turnsSeen = this.timeline.value?.turns.length ?? 0
      for (const stop of stops) stop()
      for (const part of [this.changes, this.search, this.history]) part.stop()
    }
  }

  /** Asks again, as after a refusal or when the user comes back from an editor. */
  refresh(): void {
    this.#comparisons.forgetLive()
    this.#show()
  }

  setView(view: View): void {
    batch(() => {
      this.#wantedView.value = view
      if (view !== 'compare') return
      this.cursor.hold()
      const stops = this.cursor.stops.value
      const last = stops.at(-1)
      this.#pinned.value ??= this.cursor.stop.value?.id === last?.id ? stops[0] : last
    })
  }

  pinAt(stop: Stop | undefined): void {
    if (!stop) return
    batch(() => {
      this.#pinned.value = stop
      this.setView('compare')
    })
  }

  /** The user is reading this file, so a new turn no longer takes the thumb away. */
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
    const { needle } = this.search
    const match = needle ? files.find(({ path }) => path.toLowerCase().includes(needle)) : undefined
    return this.#chosenFile.value ?? match ?? this.#seenFile
  }

  /** Moves to the next or previous turn that matches the search, and shows its matching file. */
  find(delta: 1 | -1): void {
    batch(() => {
      this.history.close()
      this.search.go(delta)
      this.#chosenFile.value = undefined
    })
  }

  #viewAt(stop: Stop): View {
    const wanted = this.#wantedView.value
    return wanted === 'own' && isMoment(stop) ? 'rewind' : wanted
  }

  #show(): void {
    const [scene, ...next] = this.history.path.value ? this.#historyScenes() : this.#railScenes()
    if (!scene) return
    const spans = next.flatMap(({ span }) => span ?? [])
    untracked(() => void this.changes.show(scene, spans))
  }

  /** The scene at the thumb, then those of its neighbours. */
  #railScenes(): Scene[] {
    const stops = this.cursor.stops.value
    const index = stops.indexOf(this.cursor.major.value!)
    const near = [this.cursor.stop.value, stops[index - 1], stops[index + 1]]
    return near.flatMap((stop) => (stop ? sceneOf(this.#viewAt(stop), stop, this.pin.value) : []))
  }

  #historyScenes(): Scene[] {
    const { history } = this
    const labels = { before: text.before, after: text.after }
    return [history.entry.value, history.neighbour(-1), history.neighbour(1)].flatMap((entry) =>
      entry ? { span: { from: entry.from, to: entry.to }, labels, nothing: text.nothing.outside } : [],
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
