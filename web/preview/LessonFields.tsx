import type { JSX } from 'preact'
import { useLayoutEffect } from 'preact/hooks'
import { MAX_ACCOUNT_LENGTH, MAX_NOTE_LENGTH, type Plan } from '../../shared/plan.ts'
import type { Timeline, Turn } from '../../shared/timeline.ts'
import { common, describeRefusal } from '../text/index.ts'
import { Checkbox } from '../ui/index.ts'
import type { Lesson } from './lesson.ts'
import { text } from './text.ts'

interface LessonFieldsProps {
  lesson: Lesson
  plan: Plan
  /** The turn that is retried, if this is a retry. */
  retried: Turn | undefined
  waiting: Timeline['waiting']
  isLocked: boolean
}

export function LessonFields({ lesson, plan, retried, waiting, isLocked }: LessonFieldsProps): JSX.Element {
  const [wantsAccount, account, refusal] = [lesson.wantsAccount.value, lesson.account.value, lesson.refusal.value]
  const { key, turn, step } = plan.subject
  useLayoutEffect(() => waiting && lesson.carry(waiting), [lesson, waiting])
  useLayoutEffect(() => {
    if (wantsAccount) void lesson.write(plan.id, [key, turn, step].join())
  }, [lesson, wantsAccount, plan])

  return (
    <div class="preview-lesson" inert={isLocked}>
      {retried?.steering && <p class="muted">{text.steersAgain(retried.steering.length)}</p>}
      <textarea
        class="input"
        rows={1}
        maxLength={MAX_NOTE_LENGTH}
        aria-label={text.note}
        placeholder={text.note}
        value={lesson.note.value ?? retried?.note ?? ''}
        onInput={(event) => (lesson.note.value = event.currentTarget.value)}
      />
      <Checkbox label={text.addAccount} checked={wantsAccount} onChange={(wants) => lesson.tick(wants)} />
      {wantsAccount && refusal && (
        <p class="removed" role="alert">
          {describeRefusal(refusal)}
        </p>
      )}
      {wantsAccount && !refusal && (
        <textarea
          class="input preview-account"
          rows={7}
          maxLength={MAX_ACCOUNT_LENGTH}
          spellcheck={false}
          aria-label={text.account}
          placeholder={account === undefined ? common.loading : undefined}
          readOnly={account === undefined}
          value={account ?? ''}
          onInput={(event) => lesson.edit(event.currentTarget.value)}
        />
      )}
    </div>
  )
}
