// Compares two versions of a Jupyter notebook cell by cell.
import { diffArrays } from 'diff'
import { compareText, type TextDiff } from '../diff/compare.ts'

/** All that a notebook shows is text, or an image as a data URL. Its HTML and scripts never run. */
export type Output = { text: string } | { image: string }

export interface ChangedCell {
  /** The cell's place in the newer notebook or, if it was removed, in the older. The first is 1. */
  number: number
  type: CellType
  change: 'added' | 'removed' | 'changed'
  /** Undefined if the source is the same. */
  source: TextDiff | undefined
  firstLine: string
  outputs: { before: Output[]; after: Output[]; differ: boolean }
}

export interface NotebookDiff {
  cells: ChangedCell[]
  /** The extension of a file in the notebook's language, for colours. */
  extension: string
  /** How many other cells there are, and how many of those differ in their run number or metadata. */
  unchanged: number
  touched: number
  metadata: TextDiff | undefined
}

type CellType = 'code' | 'markdown' | 'raw'
type Json = Record<string, unknown>

interface Cell {
  number: number
  id: unknown
  type: CellType
  source: string
  outputs: Output[]
  /** The outputs without the run numbers in them, and then the whole cell, for comparing. */
  results: string
  whole: string
}

const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp']
const MAX_OUTPUT_LENGTH = 100_000
const BUDGET_MS = 3000
// oxlint-disable-next-line no-control-regex
const TERMINAL_COLOUR = /\u001b\[[\d;]*[A-Za-z]/g

function objectOf(value: unknown): Json {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) throw new TypeError('Not an object')
  return value as Json
}

/** A notebook holds a text as one string or as a list of lines. Other data shows as JSON. */
function textOf(value: unknown): string {
  if (typeof value === 'string') return value
  const isLines = Array.isArray(value) && value.every((line) => typeof line === 'string')
  return isLines ? value.join('') : (JSON.stringify(value, null, 1) ?? '')
}

function asText(text: string): Output {
  const plain = text.replace(TERMINAL_COLOUR, '')
  return { text: plain.length > MAX_OUTPUT_LENGTH ? `${plain.slice(0, MAX_OUTPUT_LENGTH)}…` : plain }
}

/** Of the forms that one result comes in, the best that is safe to show. */
function bestForm(forms: Json): Output {
  const image = IMAGE_TYPES.find((type) => type in forms)
  if (image) return { image: `data:${image};base64,${textOf(forms[image]).replace(/\s/g, '')}` }
  const svg = forms['image/svg+xml']
  if (svg) return { image: `data:image/svg+xml,${encodeURIComponent(textOf(svg).toWellFormed())}` }
  return asText(textOf(forms['text/plain'] ?? Object.values(forms)[0]))
}

function outputOf({ data, text, traceback, ename, evalue }: Json): Output {
  if (data) return bestForm(objectOf(data))
  if (Array.isArray(traceback) && traceback.length > 0) return asText(traceback.map(textOf).join('\n'))
  return asText(ename === undefined ? textOf(text) : `${textOf(ename)}: ${textOf(evalue)}`)
}

function cellOf(value: unknown, index: number): Cell {
  const { id, cell_type: type, source, outputs = [], attachments } = objectOf(value)
  if (typeof type !== 'string' || !Array.isArray(outputs)) throw new TypeError('Not a cell')
  const results = outputs.map((output): Json => ({ ...objectOf(output), execution_count: undefined }))
  const attached = Object.values(objectOf(attachments ?? {})).map(objectOf)
  return {
    number: index + 1,
    id,
    type: type === 'code' || type === 'markdown' ? type : 'raw',
    source: textOf(source),
    outputs: [...results.map(outputOf), ...attached.map(bestForm)],
    results: JSON.stringify([results, attached]),
    whole: JSON.stringify(value),
  }
}

/** A side without a file is a notebook without cells. */
function read(bytes: Uint8Array): { cells: Cell[]; metadata?: Json } {
  if (bytes.length === 0) return { cells: [] }
  const { cells, metadata = {} } = objectOf(JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes)))
  if (!Array.isArray(cells)) throw new TypeError('Not a notebook')
  return { cells: cells.map(cellOf), metadata: objectOf(metadata) }
}

type Pair = [before: Cell | undefined, after: Cell | undefined]

const wordsOf = ({ source }: Cell): Set<string> => new Set(source.match(/[\p{L}\p{N}_]+/gu))

const areAlike = (one: Set<string>, other: Set<string>): boolean =>
  2 * [...one].filter((word) => other.has(word)).length >= Math.max(one.size, other.size)

/** Between two matches, a cell is the edit of the next removed one that shares half of its words. */
function pairEdits(removed: Cell[], added: Cell[]): Pair[] {
  if (removed.length === 1 && added.length === 1 && removed[0]!.type === added[0]!.type) return [[removed[0], added[0]]]
  const waiting = removed.map((cell) => ({ cell, words: wordsOf(cell) }))
  const gone = (count: number): Pair[] => waiting.splice(0, count).map(({ cell }) => [cell, undefined])
  const pairs = added.flatMap((cell): Pair[] => {
    const words = wordsOf(cell)
    const index = waiting.findIndex((old) => old.cell.type === cell.type && areAlike(old.words, words))
    return index < 0 ? [[undefined, cell]] : [...gone(index), [waiting.shift()!.cell, cell]]
  })
  return [...pairs, ...gone(waiting.length)]
}

function pairCells(before: Cell[], after: Cell[]): Pair[] | undefined {
  const comparator = (old: Cell, next: Cell): boolean =>
    old.type === next.type && (old.source === next.source || (old.id !== undefined && old.id === next.id))
  const parts = diffArrays(before, after, { comparator, timeout: BUDGET_MS })
  if (!parts) return undefined
  const [old, next] = [[...before], [...after]]
  const pairs: Pair[] = []
  const gap: { removed: Cell[]; added: Cell[] } = { removed: [], added: [] }
  const closeGap = (): unknown => pairs.push(...pairEdits(gap.removed.splice(0), gap.added.splice(0)))
  for (const { added, removed, count } of parts) {
    if (removed) gap.removed.push(...old.splice(0, count))
    else if (added) gap.added.push(...next.splice(0, count))
    else {
      closeGap()
      pairs.push(...old.splice(0, count).map((cell): Pair => [cell, next.shift()]))
    }
  }
  closeGap()
  return pairs
}

function diffOf(before: string | undefined, after: string | undefined, deadline: number): TextDiff | undefined {
  if (before === after) return undefined
  const bytes = (text: string | undefined): Uint8Array =>
    new TextEncoder().encode(text === undefined ? '' : `${text}\n`)
  const diff = compareText({
    before: bytes(before),
    after: bytes(after),
    timeoutMs: Math.max(1, deadline - Date.now()),
  })
  if (diff.kind !== 'text') throw new TypeError('Not text')
  return diff
}

function compare(before: Uint8Array, after: Uint8Array): NotebookDiff | undefined {
  const [old, next, deadline] = [read(before), read(after), Date.now() + 2 * BUDGET_MS]
  const pairs = pairCells(old.cells, next.cells)
  if (!pairs) return undefined
  const isSame = ([one, other]: Pair): boolean => one?.source === other?.source && one?.results === other?.results
  const same = pairs.filter(isSame)
  const cells = pairs
    .filter((pair) => !isSame(pair))
    .map(([one, other]): ChangedCell => {
      const { number, type, source } = (other ?? one)!
      return {
        number,
        type,
        change: !one ? 'added' : !other ? 'removed' : 'changed',
        source: diffOf(one?.source, other?.source, deadline),
        firstLine: source.trim().split('\n', 1)[0]!.slice(0, 200),
        outputs: { before: one?.outputs ?? [], after: other?.outputs ?? [], differ: one?.results !== other?.results },
      }
    })
  const metadata = old.metadata && next.metadata && diffOf(textOf(old.metadata), textOf(next.metadata), deadline)
  const touched = same.filter(([one, other]) => one!.whole !== other!.whole).length
  if (cells.length === 0 && !metadata) return undefined
  const language = objectOf((next.metadata ?? old.metadata)?.['language_info'] ?? {})
  return { cells, extension: textOf(language['file_extension'] ?? '.py'), unchanged: same.length, touched, metadata }
}

/** Returns undefined if only the plain diff can show the change, as when a side is no sound notebook. */
export function compareNotebooks({ before, after }: Record<'before' | 'after', Uint8Array>): NotebookDiff | undefined {
  try {
    return compare(before, after)
  } catch (error) {
    if (error instanceof TypeError || error instanceof SyntaxError || error instanceof RangeError) return undefined
    throw error
  }
}
