import { describeUsage } from '../../../shared/text/facts.ts'
import { USAGE, type Verb } from './parse.ts'
import { words } from './words/help.ts'

const EVERYDAY = {
  rewind: '/rewind <turn>',
  retry: '/rewind retry',
  revert: '/rewind revert <turn or step>',
  redo: '/redo',
  restore: '/rewind <turn> --files --path <path>',
}
const OPTIONAL_FLAGS = / \[--.*?\]…?/g
/** A flag of a usage line, with its values. */
const FLAG = /--([a-z-]+)( mine\|point)?( <.*?>)?/g

const row = (usage: string, meaning: string): string => `  ${describeUsage(usage)}  —  ${meaning}`

function flagRows(usages: string[]): string[] {
  const typed = new Map(
    [...usages, '--json'].flatMap((line) => [...line.matchAll(FLAG)].map(([all, name]) => [name, all])),
  )
  return Object.entries(words.flags).flatMap(([name, meaning]) => {
    const usage = typed.get(name)
    return usage ? row(usage, meaning) : []
  })
}

/** All commands, the everyday ones first, or only the one that the user asked about. */
export function help(topic: Verb | undefined): string[] {
  const { commands } = words
  if (topic) {
    const { line } = USAGE[topic]
    return [commands[topic], describeUsage(line), words.flagsHeading, ...flagRows([line]), words.targets]
  }
  const others = (Object.keys(USAGE) as Verb[]).filter((verb) => !(verb in EVERYDAY))
  return [
    words.everyday,
    ...Object.entries(EVERYDAY).map(([name, usage]) => row(usage, commands[name as keyof typeof EVERYDAY])),
    '',
    words.others,
    ...others.map((verb) => row(USAGE[verb].line.replace(OPTIONAL_FLAGS, ''), commands[verb])),
    '',
    words.flagsHeading,
    ...flagRows(Object.values(USAGE).map(({ line }) => line)),
    '',
    words.targets,
  ]
}
