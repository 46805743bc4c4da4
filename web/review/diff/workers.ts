import { LAZY_ROUTE } from '../../../shared/rpc.ts'
import type { DiffJobs } from '../../lazy/diff-worker.ts'
import type { SyntaxJobs } from '../../lazy/syntax-worker.ts'
import { JobQueue } from './jobs.ts'

export const diffWorker = new JobQueue<DiffJobs>(`${LAZY_ROUTE}diff-worker.js`)
/** A worker of its own, so that colouring a long file never holds up its diff. */
export const syntaxWorker = new JobQueue<SyntaxJobs>(`${LAZY_ROUTE}syntax-worker.js`)
