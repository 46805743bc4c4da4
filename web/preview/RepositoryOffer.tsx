import type { JSX } from 'preact'
import { gitText } from '../../shared/text/git.ts'
import { formatTime } from '../text/index.ts'
import { Checkbox, Notice } from '../ui/index.ts'
import type { PreviewModel } from './model.ts'

/** Offers to bring back a repository that is gone, if the plan has a copy. */
export function RepositoryOffer({ model }: { model: PreviewModel }): JSX.Element | null {
  const offer = model.ready.value?.plan.repository
  if (!offer || model.action === 'restore') return null
  const isWanted = model.wantsRepository.value
  return (
    <Notice tone={isWanted ? 'info' : 'warning'}>
      <p>
        <strong>{gitText.gone}</strong> {isWanted ? gitText.comesBack : gitText.held}{' '}
        {offer.replaces && gitText.replaces}
      </p>
      <Checkbox
        label={gitText.bringBack(formatTime(offer.at))}
        checked={isWanted}
        onChange={(wanted) => (model.wantsRepository.value = wanted)}
      />
    </Notice>
  )
}
