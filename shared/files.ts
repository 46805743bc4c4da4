import type { Author, Comparison, Reason } from './wire.ts'

export type {
  Author,
  Cause as LeftCause,
  Comparison,
  ContentPage,
  Doubt,
  FileChange,
  Left as LeftPath,
  State as FileState,
  Unprotected,
  WirePath,
} from './wire.ts'

export type UnprotectedReason = Exclude<Reason, 'blocked'>

/** Whether this author's changes stay when the user keeps their own changes. */
export const isNotOurs = ({ kind }: Author): boolean => kind === 'outside' || kind === 'unknown'

/** The files of a plan or a comparison whose lines were too costly to compare. */
export const rewrittenFiles = <File>({
  files,
  rewritten = [],
}: { files: File[] } & Pick<Comparison, 'rewritten'>): File[] => rewritten.flatMap((index) => files[index] ?? [])
