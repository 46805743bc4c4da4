import { expose } from 'comlink'
import { compareText } from '../review/diff/compare.ts'
import { drawPieces } from '../review/diff/draw.ts'
import { writePatch } from '../review/diff/patch.ts'

const jobs = { compare: compareText, draw: drawPieces, patch: writePatch }
export type DiffJobs = typeof jobs

expose(jobs)
