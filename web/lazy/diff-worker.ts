import { expose } from 'comlink'
import { compareText } from '../review/diff/compare.ts'
import { drawPieces } from '../review/diff/draw.ts'

const jobs = { compare: compareText, draw: drawPieces }
export type DiffJobs = typeof jobs

expose(jobs)
