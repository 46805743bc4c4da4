import type { DiffJobs } from '../../lazy/diff-worker.ts'
import type { SyntaxJobs } from '../../lazy/syntax-worker.ts'
import { JobQueue } from './jobs.ts'

/** The workers lie beside this bundle, wherever the shell serves that from. */
const beside = (name: string): string => new URL(/* @vite-ignore */ name, import.meta.url).href

export const diffWorker = new JobQueue<DiffJobs>(beside('diff-worker.js'))
/** Colouring has a worker of its own, so that a long file never holds up its diff. */
export const syntaxWorker = new JobQueue<SyntaxJobs>(beside('syntax-worker.js'))
