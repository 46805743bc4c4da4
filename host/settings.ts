import { isAbsolute } from 'node:path'
import { z } from 'zod'
import { expandHome } from './support/paths.ts'

const MIB = 1024 ** 2
/** A longer timer would fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1

const path = z.string().min(1).transform(expandHome)
const milliseconds = z.int().positive().max(MAX_TIMER_MS)

export const Settings = z.preprocess(
  (value) => value ?? {},
  z.strictObject({
    command: path.optional(),
    dataDir: path.refine(isAbsolute, 'must be an absolute path, so that every process finds one store').optional(),
    timeoutMs: milliseconds.default(120_000),
    graceMs: milliseconds.default(2000),
    maxOutputBytes: z.int().positive().default(MIB),
    declareEdits: z.boolean().default(true),
    captureSaves: z.boolean().default(true),
    requireCapture: z.boolean().default(false),
    // The engine has the defaults of its limits.
    maxFileBytes: z.int().positive().optional(),
    maxEntries: z.int().positive().optional(),
    minFreeBytes: z.int().nonnegative().optional(),
    maxRepositoryBytes: z.int().nonnegative().optional(),
    maxStoreBytes: z.int().positive().optional(),
    maxAgeDays: z.int32().nonnegative().optional(),
  }),
)

export type Settings = z.output<typeof Settings>
