// What the browser and other plugins may ask. Unknown keys are refused: a misspelt `keepMine` must not overwrite files.
import { z } from 'zod'
import { MAX_COMMAND_LENGTH } from '../../shared/bisect.ts'
import { type Endpoint, type Endpoints, MAX_CONTENT_PAGE, MAX_NAME_LENGTH, SHELL_FEATURES } from '../../shared/rpc.ts'
import { type Refused, refuse } from '../support/refusal.ts'

const MAX_PATH = 32_768

export const Id = z.string().min(1).max(256)
const index = z.int().nonnegative()
const flag = z.boolean().optional()
const wirePath = {
  path: z.string().min(1).max(MAX_PATH),
  pathBytes: z
    .base64()
    .max(2 * MAX_PATH)
    .optional(),
}
/** The empty path is the workspace. */
const paths = z.array(z.object({ ...wirePath, path: z.string().max(MAX_PATH) })).optional()
const target = z.union([z.number(), z.string().max(256)])
const folder = z.string().min(1).max(MAX_PATH)
const step = index.optional()
const lines = z.tuple([index, index])

const planRequest = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('rewind'),
    target,
    keepMine: flag,
    claim: paths,
    paths,
    conversationOnly: flag,
    spareByProducts: flag,
  }),
  z.strictObject({ kind: z.literal('revert'), turn: z.int(), step, claim: paths, paths, spareByProducts: flag }),
  z.strictObject({ kind: z.literal('apply'), from: Id.optional(), turn: z.int(), step, paths, spareByProducts: flag }),
  z.strictObject({ kind: z.literal('switch'), branch: Id, keepMine: flag, claim: paths, spareByProducts: flag }),
  z.strictObject({ kind: z.enum(['redo', 'finish', 'roll-back']) }),
])

const destination = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.enum(['fork', 'here']) }),
  z.strictObject({ kind: z.literal('into'), session: Id }),
])

const selection = z.strictObject({
  include: z.array(index).optional(),
  exclude: z.array(index).optional(),
  exact: z.array(index).optional(),
  hunks: z.array(z.strictObject({ file: index, hunks: z.array(z.object({ before: lines, after: lines })) })).optional(),
})

const view = { shellLacks: z.array(z.enum(SHELL_FEATURES)).optional(), wholeWorkspace: flag }

const REQUESTS: { [Name in Endpoint]: z.ZodType<Endpoints[Name]['request']> } = {
  timeline: z.strictObject({ ...view, follow: flag }),
  timelineUpdate: z.strictObject({ ...view, after: Id }),
  wait: z.strictObject({ revision: z.string().max(256) }),
  compare: z.strictObject({ from: Id.optional(), to: Id.optional() }),
  content: z.strictObject({ content: Id, offset: index.optional(), length: index.max(MAX_CONTENT_PAGE).optional() }),
  fileHistory: z.strictObject(wirePath),
  search: z.strictObject({ text: z.string().max(MAX_PATH) }),
  find: z.strictObject({ text: z.string().max(MAX_PATH), wholeWorkspace: flag }),
  blame: z.strictObject({ ...wirePath, at: Id.optional() }),
  patch: z.strictObject({ from: Id.optional(), to: Id.optional(), paths, isList: flag }),
  turnDiff: z.strictObject({ turn: Id, first: paths.unwrap(), maxBytes: index.max(MAX_CONTENT_PAGE) }),
  quotable: z.strictObject({ paths: paths.unwrap() }),
  bisect: z.strictObject({
    command: z
      .string()
      .max(MAX_COMMAND_LENGTH)
      .regex(/\S/)
      .regex(/^[^\0]*$/),
    good: z.union([z.number(), Id]).optional(),
  }),
  bisection: z.strictObject({ revision: index.optional() }),
  endBisect: z.strictObject({ forget: flag }),
  plan: z.strictObject({ request: planRequest }),
  stop: z.strictObject({ plan: Id }),
  apply: z.strictObject({
    plan: Id,
    destination,
    selection: selection.optional(),
    resolutions: z.array(z.strictObject({ file: index, take: z.array(index) })).optional(),
    stop: flag,
    leaveRunning: z.union([z.boolean(), z.array(z.string())]).optional(),
    force: flag,
    retry: flag,
    withRepository: flag,
  }),
  promptAttachments: z.strictObject({ turn: Id }),
  lastCommand: z.strictObject({}),
  wholeAnswer: z.strictObject({ reference: z.base64url() }),
  mark: z.strictObject({ name: z.string().trim().min(1).max(MAX_NAME_LENGTH) }),
  exportRepository: z.strictObject({ target, to: folder }),
  relink: z.strictObject({ from: folder }),
  status: z.strictObject({}),
  doctor: z.strictObject({ verify: flag, repair: flag }),
  gc: z.strictObject({ all: flag, dryRun: flag }),
  delete: z.strictObject({ target: Id, others: z.array(Id).optional(), dryRun: flag }),
  deleteStore: z.strictObject({ store: wirePath.path, dryRun: flag }),
  exclude: z.strictObject(wirePath),
  lift: z.strictObject(wirePath),
  proposedPurge: z.strictObject({}),
  purge: z.strictObject({ ...wirePath, dryRun: flag }),
}

export const ENDPOINTS = Object.keys(REQUESTS) as Endpoint[]

/** `field` names the value as a whole, for an issue that is not about a part of it. */
export function check<Value>(schema: z.ZodType<Value>, field: string, value: unknown): Value {
  const { data, error } = schema.safeParse(value, { reportInput: true })
  if (!error) return data
  throw refuseIssue(error.issues[0]!, field)
}

function refuseIssue(issue: z.core.$ZodIssue, whole: string): Refused {
  const field = issue.path.join('.') || whole
  if (issue.code === 'unrecognized_keys')
    return refuse('unknown-field', { name: [...issue.path, issue.keys[0]].join('.') })
  if (issue.code === 'too_big' && issue.origin === 'string')
    return refuse('value-too-long', { field, limit: Number(issue.maximum) })
  const isEmpty = issue.input === undefined || (typeof issue.input === 'string' && issue.input.trim() === '')
  return refuse(isEmpty ? 'value-missing' : 'value-unusable', { field })
}

export const checkRequest = <Name extends Endpoint>(name: Name, request: unknown): Endpoints[Name]['request'] =>
  check(REQUESTS[name], 'request', request)
