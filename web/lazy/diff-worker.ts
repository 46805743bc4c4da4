import { compareText } from '../review/diff/compare.ts'
import { drawPieces } from '../review/diff/draw.ts'
import { serveJobs } from '../review/diff/jobs.ts'

const jobs = { compare: compareText, draw: drawPieces }
export type DiffJobs = typeof jobs

serveJobs(jobs)
