import type { JSX } from 'preact'
import type { Plan } from '../../shared/plan.ts'
import { gitText } from '../../shared/text/git.ts'
import { formatTime } from '../text/index.ts'
import { Checkbox, Notice } from '../ui/index.ts'
import type { PreviewModel } from './model.ts'

export function RepositoryOffer({
  model,
  offer: { at, replaces },
}: {
  model: PreviewModel
  offer: NonNullable<Plan['repository']>
}): JSX.Element {
  const isWanted = model.wantsRepository.value
  return (
    <Notice tone={isWanted ? 'info' : 'warning'}>
      <p>
        <strong>{gitText.gone}</strong> {isWanted ? gitText.comesBack : gitText.held} {replaces && gitText.replaces}
      </p>
      <Checkbox
        label={gitText.bringBack(formatTime(at))}
        checked={isWanted}
        onChange={(wanted) => (model.wantsRepository.value = wanted)}
      />
    </Notice>
  )
}
