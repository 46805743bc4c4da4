import type { JSX } from 'preact'
import type { WirePath } from '../../shared/files.ts'
import type { Plan } from '../../shared/plan.ts'
import { mayHaveMoved } from '../../shared/reasons.ts'
import type { SessionProps } from '../app.ts'
import { visibleName } from '../paths.ts'
import { nameSome } from '../text/index.ts'
import { Checkbox, Link, Notice, RefusalNotice } from '../ui/index.ts'
import { AskAgent } from './AskAgent.tsx'
import { consequencesOf, whoseChanges } from './consequences.ts'
import { LooseEnds } from './LooseEnds.tsx'
import type { PreviewModel, Setback, Shown } from './model.ts'
import { openFilesByProgram, type OpenFiles } from './open-files.ts'
import { RepositoryOffer } from './RepositoryOffer.tsx'
import { type FolderWords, text } from './text.ts'

interface PlanNoticesProps extends SessionProps {
  model: PreviewModel
  shown: Shown
  onFocus(path: WirePath): void
}

/** What needs a decision before the plan is applied. Why a file stays is a badge on its row, and no notice. */
export function PlanNotices({ app, session, model, shown, onFocus }: PlanNoticesProps): JSX.Element {
  const { plan, selection } = shown
  const consequences = consequencesOf(selection)
  const { conflicted: conflicts, newerRows, onlyCopies, replaced } = consequences
  const vanished = plan.left.filter(mayHaveMoved)
  const changedSince = conflicts[0]?.conflict === 'changed-since'
  const request = model.request.value
  const holder = request.kind === 'revert' ? request.from : undefined
  const isByLines = consequences.conflicts.every((index) => selection.tickedRegions(index))
  return (
    <>
      {plan.laterTurns.length > 0 && <Notice tone="warning">{text.laterTurns(plan.laterTurns.length)}</Notice>}
      {openFilesByProgram(plan).map((open) => (
        <OpenFilesNotice model={model} open={open} />
      ))}
      {replaced.length > 0 && (
        <Notice tone="warning">{text.replaced(text.whose[whoseChanges(replaced)], nameSome(replaced))}</Notice>
      )}
      {newerRows.length > 0 && <Notice tone="warning">{text.newerRows(nameSome(newerRows))}</Notice>}
      {conflicts[0] && (
        <Notice tone="warning">
          {(changedSince ? text.changedSince : text.conflicts)(conflicts.length, nameSome(conflicts))}{' '}
          {isByLines && `${text.onlyItsLines} `}
          <Link onClick={() => (changedSince ? selection.set(consequences.conflicts, true) : onFocus(conflicts[0]!))}>
            {changedSince ? text.overwrite : text.show}
          </Link>{' '}
          {!changedSince && <AskAgent {...{ app, session, plan, conflicts, holder }} />}
        </Notice>
      )}
      {onlyCopies.length > 0 && (
        <Notice tone="warning">{text.onlyCopiesGo(onlyCopies.length, nameSome(onlyCopies))}</Notice>
      )}
      {vanished.length > 0 && selection.counts.value.deleted > 0 && (
        <Notice tone="warning">{text.vanished(vanished.length, nameSome(vanished))}</Notice>
      )}
      {plan.blindSpots?.map((spot) => (
        <Notice tone="warning">{text.blindSpots[spot]}</Notice>
      ))}
      {plan.reduced && <Notice tone="warning">{text.reduced}</Notice>}
      {consequences.outsideWorkspace.length > 0 && (
        <Notice tone="warning">{text.outsideWorkspace(nameSome(consequences.outsideWorkspace))}</Notice>
      )}
      <RepositoryOffer model={model} />
      <LooseEnds model={model} />
    </>
  )
}

function OpenFilesNotice({ model, open }: { model: PreviewModel; open: OpenFiles }): JSX.Element {
  const { program, paths } = open
  const leavesJob = model.running.value.some((work) => model.isLeft(work))
  const advice = leavesJob ? text.stopLeftJob : text.stopProgram
  return (
    <Notice tone="warning">
      <strong>{text.open(paths.length, nameSome(paths), program && visibleName(program))}</strong>{' '}
      {model.mayFreeFiles.value ? text.stopJob(text.verbs[model.action].stopFirst) : advice}{' '}
      <Link onClick={() => void model.plan()}>{text.previewAgain}</Link>
    </Notice>
  )
}

function questionOf({ otherProject, folderQuestion: question }: Plan): FolderWords | undefined {
  if (otherProject) return [text.otherProject, text.otherProjectDetail, text.acceptOtherProject]
  if (!question) return undefined
  const folder = visibleName(question.folder)
  return question.kind === 'gone' ? text.folderGone(folder) : text.twoFolders(folder, visibleName(question.other))
}

/** Says where the files go if that is not where the conversation works, and asks if it may be the wrong place. */
export function FolderNotice({ model }: { model: PreviewModel }): JSX.Element | null {
  const plan = model.ready.value?.plan
  const question = plan && questionOf(plan)
  const moved = plan?.movedTo && plan.kind !== 'nothing' && text.movedTo(visibleName(plan.movedTo))
  if (!question) return moved ? <Notice>{moved}</Notice> : null
  const [title, detail, consent] = question
  return (
    <Notice tone={plan.otherProject ? 'error' : 'warning'}>
      <p>
        <strong>{title}</strong> {detail} {plan.otherProject && moved}
      </p>
      <Checkbox
        label={consent}
        checked={model.acceptsFolder.value}
        onChange={(accepts) => (model.acceptsFolder.value = accepts)}
      />
    </Notice>
  )
}

export function SetbackNotice({ setback }: { setback: Setback }): JSX.Element {
  if (setback.kind === 'stale') {
    return (
      <div role="alert">
        <Notice tone="warning">{text.stale(nameSome(setback.changed))}</Notice>
      </div>
    )
  }
  return <RefusalNotice refusal={setback.refusal} />
}
