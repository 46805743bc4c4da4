// Facts that need words of their own before they go into a sentence. The hole's name says which.
import type { Running } from '../plan.ts'
import type { Fact } from '../problem.ts'
import type { WirePath } from '../wire.ts'
import { count, excerpt, listed, size } from './format.ts'
import { defineText } from './locale.ts'
import { describeRunning } from './subjects.ts'

const MAX_TARGETS = 40

const text = defineText<{
  valid(targets: string): string
  noneValid: string
  justEnding: string
  /** What the user calls the fields of a request that can be typed. */
  fields: Record<string, string>
  otherField(name: string): string
  /** Parts of a usage line, and what to write in their place. */
  usage: Record<string, string>
}>({
  en: {
    valid: (targets) => `Valid targets: ${targets}.`,
    noneValid: 'There is nothing to choose from yet.',
    justEnding: 'a turn that is just ending',
    fields: {
      request: 'request',
      name: 'name',
      target: 'target',
      'request.target': 'target',
      good: 'target',
      'request.turn': 'turn',
      command: 'command',
      path: 'path',
      to: 'folder',
      text: 'search text',
      session: 'session id',
    },
    otherField: (name) => `request's "${name}"`,
    usage: {},
  },
  zh: {
    valid: (targets) => `可用的目标：${targets}。`,
    noneValid: '目前还没有可选的目标。',
    justEnding: '即将结束的一轮',
    fields: {
      request: '请求',
      name: '名称',
      target: '目标',
      'request.target': '目标',
      good: '目标',
      'request.turn': '轮次',
      command: '命令',
      path: '路径',
      to: '文件夹',
      text: '搜索文本',
      session: '对话 ID ',
    },
    otherField: (name) => `请求中的“${name}”`,
    usage: {
      '<target>': '<目标>',
      '<turn>': '<轮次>',
      '<turns>': '<若干轮次>',
      '<turn or step>': '<轮次或步骤>',
      '<path>': '<路径>',
      '<old path>': '<原路径>',
      '<path or pattern>': '<路径或模式>',
      '<pattern>': '<模式>',
      '<folder>': '<文件夹>',
      '<workspace>': '<工作区>',
      '<session>': '<对话 ID>',
      '<plan>': '<计划 ID>',
      '<name>': '<名称>',
      '<text>': '<文本>',
      '<seconds>': '<秒数>',
      '<id>': '<对话 ID>',
      '<date>': '<日期>',
      '<command>': '<命令>',
      '<prompt, /rewind … or /redo>': '<提示词、/rewind … 或 /redo>',
      ', or ': '，或 ',
    },
  },
})

export const describeUsage = (line: string): string => line.replace(/<.*?>|, or /g, (part) => text.usage[part] ?? part)

function describeItem(item: string | Running | WirePath): string {
  if (typeof item === 'string') return item
  return 'path' in item ? item.path : describeRunning(item)
}

export function describeFact(name: string, fact: Fact): string {
  if (Array.isArray(fact)) {
    const items = fact.map(describeItem)
    if (name === 'valid') return items.length > 0 ? text.valid(listed(items, MAX_TARGETS)) : text.noneValid
    return name === 'running' && items.length === 0 ? text.justEnding : listed(items)
  }
  const words = String(fact as string | number)
  switch (name) {
    case 'free':
    case 'minimum':
    case 'maximum':
      return size(Number(fact))
    case 'rescues':
      return count(Number(fact), 'rescue')
    case 'named':
      return count(Number(fact), 'named point')
    case 'usage':
      return describeUsage(words)
    case 'target':
      return excerpt(words)
    case 'field':
      return Object.hasOwn(text.fields, words) ? (text.fields[words] ?? words) : text.otherField(words)
    default:
      return words
  }
}
