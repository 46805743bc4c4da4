// Which function answers each typed command, for the browser's composer and for headless dsh alike.
import type { Operations } from '../../operations.ts'
import { attempt, Refused } from '../../support/refusal.ts'
import { bisect } from './bisect.ts'
import { help } from './help-text.ts'
import * as history from './history.ts'
import { asksForJson, type Command, parseCommand, USAGE, type Verb } from './parse.ts'
import {
  type Caller,
  type CommandReply,
  type Outcome,
  type Quoting,
  refusalReply,
  replyOf,
  type RunPlain,
  show,
} from './reply.ts'
import * as restore from './restore.ts'
import * as store from './store.ts'
import * as text from './timeline-text.ts'

const PLAIN: Record<
  Exclude<Verb, 'bisect' | 'blame'>,
  (run: RunPlain, caller: Caller, command: Command) => Promise<Outcome>
> = {
  async help(_run, _caller, { operands }) {
    const topic = operands[0] as Verb | undefined
    const usages = (topic ? [USAGE[topic]] : Object.values(USAGE)).map(({ line }) => line)
    return show(usages, () => help(topic))
  },
  rewind: restore.rewind,
  retry: restore.rewind,
  revert: restore.change,
  apply: restore.change,
  redo: restore.redo,
  recover: restore.recover,
  diff: restore.diff,
  list: history.list,
  mark: history.mark,
  export: history.exportTo,
  repository: history.repository,
  sessions: history.sessions,
  relink: store.relink,
  status: store.status,
  doctor: store.doctor,
  gc: store.gc,
  delete: store.deletePoints,
  purge: store.purge,
}

const NEED_NO_CONVERSATION: Verb[] = ['relink', 'sessions', 'status', 'doctor', 'gc', 'delete', 'purge', 'help']

export async function runCommand(
  { run, settled }: Operations,
  caller: Caller,
  name: 'rewind' | 'redo',
  words: string[],
): Promise<CommandReply> {
  const json = asksForJson(words)
  const result = await attempt(async (): Promise<Outcome | Quoting> => {
    const command = parseCommand(name, words)
    const { verb, flags } = command
    if (caller.missing && !NEED_NO_CONVERSATION.includes(verb)) {
      // A script that asks for the turns as data must not get conversations in their place.
      const onlyLists = verb === 'list' && !json && !flags.install && !flags.realign
      if (!onlyLists || caller.missing.reason !== 'conversation-not-chosen') throw new Refused(caller.missing)
      return show(await run(caller.header, 'sessions', {}), text.sessionsToChoose)
    }
    await settled(caller.header)
    if (verb === 'list' && (flags.install || flags.realign)) return restore.remedy(run, caller, command)
    if (verb === 'bisect') return bisect(run, caller, command)
    if (verb === 'blame') return history.blame(run, caller, command)
    if (verb === 'diff' && flags.patch) return history.patch(run, caller, command)
    return PLAIN[verb](run, caller, command)
  })
  return result.ok ? replyOf(result.value, json, caller) : refusalReply(result.refusal, json, caller)
}
