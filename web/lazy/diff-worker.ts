import { expose } from 'comlink'
import { compareText } from '../review/diff/compare.ts'
import { drawPieces } from '../review/diff/draw.ts'
import { compareNotebooks } from '../review/notebook/cells.ts'

const jobs = { compare: compareText, draw: drawPieces, notebook: compareNotebooks }
export type DiffJobs = typeof jobs

expose(jobs)
