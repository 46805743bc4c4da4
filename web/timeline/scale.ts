import { batch, computed, signal, type ReadonlySignal } from '@preact/signals'
import { LEAD } from './stops.ts'

/** At the largest zoom, a column is wide enough for the start of a prompt. */
const MAX_COLUMN = 200
/** Keeps the first and last stops, and their labels, clear of the edges. */
const PADDING = 16
const STRIDES = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]
const LABEL_WIDTH = 32

/** Whether a column has room for a turn's prompt, only for its dot, or only for its bar. */
export type Density = 'roomy' | 'close' | 'dense'

/** Maps the rail's columns to pixels. It fits them all until the user zooms in. */
export class Scale {
  /** The width of the rail's visible part, in pixels. */
  readonly width = signal(0)
  /** The width of one turn, in pixels. */
  readonly column: ReadonlySignal<number>
  readonly length: ReadonlySignal<number>
  /** How far the rail is scrolled, in pixels. */
  readonly offset: ReadonlySignal<number>
  /** The gap, in turns, between two numbers on the rail. */
  readonly stride: ReadonlySignal<number>
  readonly canZoomIn: ReadonlySignal<boolean>
  readonly canZoomOut: ReadonlySignal<boolean>
  /** How many whole widths the rail is scrolled by. */
  readonly #page = computed(() => Math.floor(this.offset.value / (this.width.value || 1)))
  readonly #zoomed = signal(0)
  readonly #scrolled = signal(0)

  /** `last` is the column of the last stop. */
  constructor(last: ReadonlySignal<number>) {
    const columns = computed(() => last.value + 2 * LEAD)
    const fitted = computed(() =>
      clamp((this.width.value - 2 * PADDING) / Math.max(1, columns.value), 0.01, MAX_COLUMN),
    )
    this.column = computed(() => Math.max(fitted.value, this.#zoomed.value))
    this.length = computed(() => Math.floor(columns.value * this.column.value + 2 * PADDING))
    this.offset = computed(() => clamp(this.#scrolled.value, 0, Math.max(0, this.length.value - this.width.value)))
    this.stride = computed(() => STRIDES.find((stride) => stride * this.column.value >= LABEL_WIDTH) ?? STRIDES.at(-1)!)
    this.canZoomIn = computed(() => this.column.value < MAX_COLUMN)
    this.canZoomOut = computed(() => this.column.value > fitted.value)
  }

  get density(): Density {
    return this.column.value >= 84 ? 'roomy' : this.column.value >= 18 ? 'close' : 'dense'
  }

  /** The columns in and near the visible part. It changes once per width scrolled, and not with every pixel. */
  get nearby(): [from: number, to: number] {
    const [page, perPage] = [this.#page.value, this.width.value / this.column.value]
    return [page * perPage - 2, (page + 2) * perPage + 1]
  }

  /** Where column 0 is on the rail, in pixels. */
  get origin(): number {
    return PADDING + LEAD * this.column.value
  }

  /** A column's distance from the left edge of the visible part, in pixels. */
  pixelOf(x: number): number {
    return this.origin + x * this.column.value - this.offset.value
  }

  columnAt(pixel: number): number {
    return (pixel + this.offset.value - this.origin) / this.column.value
  }

  scrollTo(offset: number): void {
    this.#scrolled.value = offset
  }

  /** Zooms, and leaves the column `around` where it is on screen. */
  zoom(factor: number, around: number): void {
    const pixel = clamp(this.pixelOf(around), 0, this.width.value)
    batch(() => {
      this.#zoomed.value = Math.min(MAX_COLUMN, this.column.value * factor)
      // Fully zoomed out, the rail goes on fitting as turns are added.
      if (!this.canZoomOut.value) this.#zoomed.value = 0
      this.scrollTo(this.origin + around * this.column.value - pixel)
    })
  }

  /** Scrolls just far enough to bring a column and some of its neighbours into view. */
  reveal(x: number): void {
    const margin = Math.min(this.width.value / 3, this.column.value + 2 * PADDING)
    const pixel = this.pixelOf(x)
    this.scrollTo(this.offset.value + pixel - clamp(pixel, margin, this.width.value - margin))
  }
}

export const clamp = (value: number, low: number, high: number): number => Math.max(low, Math.min(high, value))
