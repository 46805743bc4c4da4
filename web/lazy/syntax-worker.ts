import { serveJobs } from '../review/diff/jobs.ts'
import { colourLines } from '../review/diff/syntax.ts'

const jobs = { colour: colourLines }
export type SyntaxJobs = typeof jobs

serveJobs(jobs)
