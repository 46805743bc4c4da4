import { z } from 'zod'
import { type Refused, refuse } from './refusal.ts'

export const Id = z.string().min(1).max(256)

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
