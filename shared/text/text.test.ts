// tsc checks that each problem has its sentences. These tests check what the sentences say.
import { expect, test } from 'vitest'
import { inLocale } from './locale.ts'
import { en } from './problems-en.ts'
import { zh } from './problems-zh.ts'
import { describeProblem } from './wording.ts'

const shapeOf = (template: string) => [template.split(' | ').length, new Set(template.match(/\{\w+\}/g))]

test('every problem is there in Chinese, with the same facts and as many parts', () => {
  for (const [reason, english] of Object.entries(en)) {
    if (/[a-z] [a-z]/.test(english)) expect.soft(zh[reason], reason).toMatch(/\p{Script=Han}/u)
    expect.soft(shapeOf(zh[reason]), reason).toEqual(shapeOf(english))
  }
})

test('no text advises a command that only the filesnap program has', () => {
  const advised = [en, zh].flatMap(Object.values).flatMap((template) => template.match(/`[^`]+`/g) ?? [])

  expect(advised).toContain('`/rewind status`')
  expect(advised.filter((command) => !/^`(\/rewind|\/redo|dsh |npm |\{command\})/.test(command))).toEqual([])
})

test('a cause is worded within its problem, and no fact is read as a template', () => {
  const unusable = (cause) =>
    inLocale('zh', () => describeProblem({ reason: 'file-unusable', facts: { path: '/a: {cause} | b', cause } }))
  const denied = { reason: 'system', facts: { kind: 'PermissionDenied', text: 'Permission denied (os error 13)' } }

  expect(unusable(denied)).toBe('无法使用 /a: {cause} | b：没有权限。请检查其权限和磁盘剩余空间。')
  expect(unusable({ reason: 'system', facts: { kind: 'Deadlock', text: 'Stuck' } })).toContain('：Stuck。')
  expect(unusable('What an earlier release stored')).toContain('：What an earlier release stored。')
})

test('a page is advised no flag', () => {
  const conflict = { reason: 'changed-since-restore', facts: { paths: [{ path: 'a' }, { path: 'b' }] } }

  expect(describeProblem(conflict)).toMatch(/^a, b changed .*--force/)
  expect(describeProblem(conflict, 'page')).toMatch(/^a, b changed [^-]*$/)
})
