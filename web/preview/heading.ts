import type { PlanRequest, Subject } from '../../shared/plan.ts'
import type { Timeline } from '../../shared/timeline.ts'
import { describePlace, describeRestore } from '../redo/describe.ts'
import { common, formatTime } from '../text/index.ts'
import { text } from './text.ts'

export interface Heading {
  title: string
  subtitle?: string
}

/** Says as much as the request alone can, so that the dialog is named before its plan has arrived. */
export function describeRequest(request: PlanRequest, subject?: Subject, timeline?: Timeline): Heading {
  const ofTurn = (number: number | undefined): string => {
    const turn = timeline?.turns.find((candidate) => candidate.turn === number)
    const prompt = turn?.prompt ?? subject?.prompt
    return [turn && formatTime(turn.at), prompt && `“${prompt}”`].filter(Boolean).join(' · ')
  }

  switch (request.kind) {
    case 'rewind': {
      const { target } = request
      if (typeof target === 'number') return { title: common.rewindTo(target), subtitle: ofTurn(target) }
      const mark = timeline?.marks.find(({ point }) => point === target)
      return {
        title: subject ? text.rewindTo(describePlace(subject)) : text.verbs.rewind.confirm,
        subtitle: mark ? formatTime(mark.at) : ofTurn(subject?.turn),
      }
    }
    case 'revert':
      return { title: text.revertTurn(request.turn), subtitle: ofTurn(request.turn) }
    case 'switch':
      return { title: subject?.name ? text.switchTo(describePlace(subject)) : text.switchBranch }
    case 'redo':
      return { title: common.redo, subtitle: timeline?.redo && text.takesBack(describeRestore(timeline.redo)) }
    case 'finish':
      return { title: text.finishTitle, subtitle: text.finishAbout }
    case 'roll-back':
      return { title: text.rollBackTitle, subtitle: text.rollBackAbout }
  }
}
