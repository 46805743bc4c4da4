// Points, restores and running work, as parts of a sentence of a typed answer, a refusal or the model's notice.
import type { Moment } from '../bisect.ts'
import type { Running, Subject } from '../plan.ts'
import { aside, excerpt, inQuotes } from './format.ts'
import { defineText } from './locale.ts'

type Side = 'before' | 'after' | 'middle' | 'end'
type Change = Pick<Subject, 'turn' | 'step' | 'of'>

const text = defineText({
  en: {
    runners: { agent: 'the conversation ', subagent: 'the subagent ', job: 'the background job ' },
    inProcess: (what: string, process: number) => `${what} in dsh process ${process}`,
    named: (name: string) => `the point "${name}"`,
    now: 'now',
    atNamed: (name: string) => `at "${name}"`,
    atSaved: 'at a saved point',
    atSave: 'at a save between turns',
    rescue: 'a rescue',
    save: 'a save between turns',
    earlier: 'an earlier point',
    place: (side: Side, change: string) =>
      `${{ before: 'before', after: 'after', middle: 'the middle of', end: 'the end of' }[side]} ${change}`,
    turn: (turn: number | undefined) => `turn ${turn}`,
    step: (step: string) => `step ${step}`,
    ofAnother: (change: string, title: string) => `${change} of another conversation${title}`,
    rewind: (target: string) => `the rewind to ${target}`,
    revert: (change: string) => `the revert of ${change}`,
    apply: (change: string) => `the applying of ${change}`,
    switch: (name: string) => `the switch to "${name}"`,
    switchElsewhere: 'the switch to another branch',
    redo: 'a redo',
    rollBack: 'a roll-back',
    restore: 'a restore',
  },
  zh: {
    runners: { agent: '对话', subagent: '子智能体', job: '后台任务' },
    inProcess: (what, process) => `dsh 进程 ${process} 中的${what}`,
    named: (name) => `还原点“${name}”`,
    now: '现在',
    atNamed: (name) => `“${name}”处`,
    atSaved: '某个还原点处',
    atSave: '两轮之间的一次保存处',
    rescue: '一个救援点',
    save: '两轮之间的一次保存',
    earlier: '较早的还原点',
    place: (side, change) =>
      change.replace(/\d$/, '$& ') + { before: '之前', after: '之后', middle: '进行期间', end: '结束时' }[side],
    turn: (turn) => `第 ${turn} 轮`,
    step: (step) => `步骤 ${step}`,
    ofAnother: (change, title) => `另一个对话${title}的${change}`,
    rewind: (target) => `回退到${target}`,
    revert: (change) => `撤销${change}`,
    apply: (change) => `应用${change}`,
    switch: (name) => `切换到“${name}”`,
    switchElsewhere: '切换到另一个分支',
    redo: '重做',
    rollBack: '回滚',
    restore: '恢复文件',
  },
})

export function describeRunning({ kind, label, process }: Running): string {
  const what = text.runners[kind] + inQuotes(excerpt(label))
  return process === undefined ? what : text.inProcess(what, process)
}

/** Where a restore takes the files, to follow "to". */
export function describeTarget(subject: Subject): string {
  const { point, turn, phase, name = '', of } = subject
  if (point === 'named') return text.named(name)
  if (point === 'rescue' || point === 'save') return text[point]
  if (turn === undefined) return text.earlier
  if (point === 'end') return describeSide('end', { turn, of })
  return describeSide(point === 'step' ? (phase ?? 'middle') : 'before', subject)
}

/** A state that a search tried, to follow "passes" or "fails". */
export function describeMoment({ side, turn, step, name, title, isSave }: Moment): string {
  if (side === 'now') return text.now
  if (side === 'point') return name ? text.atNamed(name) : isSave ? text.atSave : text.atSaved
  return describeSide(side, { turn, step, of: title })
}

const describeSide = (side: Side, change: Change): string => text.place(side, describeChange(change))

/** A turn or a step. Their numbers mean others in another conversation, so it is named. */
export function describeChange({ turn, step, of }: Change): string {
  const change = step === undefined ? text.turn(turn) : text.step(`${turn}.${step}`)
  return of === undefined ? change : text.ofAnother(change, aside(of && inQuotes(excerpt(of))))
}

export function describeSubject(subject: Subject | undefined): string {
  switch (subject?.kind) {
    case 'rewind':
      return text.rewind(describeTarget(subject))
    case 'revert':
    case 'apply':
      return text[subject.kind](describeChange(subject))
    case 'switch':
      return subject.name === undefined ? text.switchElsewhere : text.switch(subject.name)
    case 'redo':
      return text.redo
    case 'roll-back':
      return text.rollBack
    default:
      return text.restore
  }
}
