import { expose } from 'comlink'
import { colourLines } from '../review/diff/syntax.ts'

const jobs = { colour: colourLines }
export type SyntaxJobs = typeof jobs

expose(jobs)
