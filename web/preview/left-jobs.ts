// The background jobs that the user leaves running through a restore. A job is known by its command.
import { readSaved, save } from '../saved.ts'

const KEY = 'leave-running'
const REMEMBERED = 50
/** No command can contain this character. */
const SEPARATOR = '\0'

export const readLeftJobs = (): string[] => readSaved(KEY)?.split(SEPARATOR).filter(Boolean) ?? []

export const saveLeftJobs = (labels: readonly string[]): void => save(KEY, labels.slice(-REMEMBERED).join(SEPARATOR))
