import { isAbsolute } from 'node:path'
import { z } from 'zod'
import { problem, type Problem } from '../shared/problem.ts'
import { inEnglish } from '../shared/text/wording.ts'
import { expandHome } from './support/paths.ts'

const MIB = 1024 ** 2
/** A longer timer would fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1

const path = z.string().min(1).transform(expandHome)
const milliseconds = z.int().positive().max(MAX_TIMER_MS)

const Settings = z.object({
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
})

export type Settings = z.output<typeof Settings>

/**
 * To ignore a wrong `dataDir` would put the user's files in another store, and a wrong `requireCapture` would let tools
 * run without a point. The pattern also covers most of their misspellings.
 */
const VITAL = /^(data|require)/i

function faultOf(name: string, value: unknown): Problem | undefined {
  if (!Object.hasOwn(Settings.shape, name)) return problem('setting-unknown', { name })
  const issue = Settings.shape[name as keyof Settings].safeParse(value).error?.issues[0]
  return issue && problem('setting-unusable', { name, cause: issue.message })
}

/** dsh does not load a plugin whose settings fail this check, so only a vital one may fail it. */
export const Config = z.preprocess(
  (value) => value ?? {},
  z.record(z.string(), z.unknown()).superRefine((config, check) => {
    for (const [name, value] of Object.entries(config)) {
      const cause = VITAL.test(name) && faultOf(name, value)
      if (cause) check.addIssue(inEnglish(problem('setting-stops-plugin', { cause })))
    }
  }),
)

export type Config = z.output<typeof Config>

/** A wrong setting gives way to its default. No default removes anything from the store. */
export function readSettings(config: Config): { settings: Settings; ignored: Problem[] } {
  const usable: Config = {}
  const ignored: Problem[] = []
  for (const [name, value] of Object.entries(config)) {
    const cause = faultOf(name, value)
    if (cause) ignored.push(problem('setting-ignored', { cause }))
    else usable[name] = value
  }
  return { settings: Settings.parse(usable), ignored }
}
