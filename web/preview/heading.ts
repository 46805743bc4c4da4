import type { PlanRequest, Subject } from '../../shared/plan.ts'
import type { Timeline } from '../../shared/timeline.ts'
import { describeChange, describePlace, describeRestore } from '../redo/describe.ts'
import { common, formatTime, nameSome } from '../text/index.ts'
import type { Action } from './model.ts'
import { text } from './text.ts'

export interface Heading {
  title: string
  subtitle?: string
}

const describeMoment = ({ at, prompt }: { at?: number; prompt?: string }): string =>
  [at && formatTime(at), prompt && `“${prompt}”`].filter(Boolean).join(' · ')

/** Says as much as the request alone can, so that the dialog is named before its plan has arrived. */
export function describeRequest(request: PlanRequest, action: Action, subject?: Subject, timeline?: Timeline): Heading {
  const ofTurn = (number: number): string => describeMoment(timeline?.turns.find(({ turn }) => turn === number) ?? {})

  switch (request.kind) {
    case 'rewind': {
      const { target, paths } = request
      const mark = timeline?.marks.find(({ point }) => point === target)
      if (paths) {
        const when = mark?.kind === 'rescue' ? formatTime(mark.at) : subject && describePlace(subject)
        return { title: text.restore(nameSome(paths)), subtitle: when && text.asItWas(when) }
      }
      if (typeof target === 'number') {
        return { title: (action === 'retry' ? common.retryTurn : common.rewindTo)(target), subtitle: ofTurn(target) }
      }
      // The point may be of another branch, whose turn numbers mean other turns here.
      return {
        title: subject ? text.rewindTo(describePlace(subject)) : text.verbs.rewind.confirm,
        subtitle: describeMoment({ at: mark?.at, prompt: subject?.prompt }),
      }
    }
    case 'revert':
      return {
        title: text.revert(describeChange(subject ?? request)),
        subtitle: subject?.of === undefined && !request.from ? ofTurn(request.turn) : describeMoment(subject ?? {}),
      }
    case 'apply':
      return { title: text.applyHere(describeChange(subject ?? request)), subtitle: describeMoment(subject ?? {}) }
    case 'switch':
      if (action === 'bring-back') return { title: text.bringBackTitle }
      return { title: subject?.name ? text.switchTo(describePlace(subject)) : text.switchBranch }
    case 'redo':
      return { title: common.redo, subtitle: timeline?.redo && text.takesBack(describeRestore(timeline.redo)) }
    case 'finish':
      return { title: text.finishTitle, subtitle: text.finishAbout }
    case 'roll-back':
      return { title: text.rollBackTitle, subtitle: text.rollBackAbout }
  }
}
