import type { JSX } from 'preact'
import type { WirePath } from '../../shared/files.ts'
import type { Running } from '../../shared/plan.ts'
import { visibleName } from '../paths.ts'
import { isVanished } from '../review/entries.ts'
import { nameSome } from '../text/index.ts'
import { Icon, Notice, RefusalNotice, Segmented } from '../ui/index.ts'
import { consequencesOf, type Consequences } from './consequences.ts'
import type { PreviewModel, Setback, Shown } from './model.ts'
import { openFilesByProgram, type OpenFiles } from './open-files.ts'
import { text } from './text.ts'

interface PlanNoticesProps {
  model: PreviewModel
  shown: Shown
  onFocus(path: WirePath): void
}

/** What to know about a plan before reading its files. */
export function PlanNotices({ model, shown: { plan, selection }, onFocus }: PlanNoticesProps): JSX.Element {
  const request = model.request.value
  const consequences = consequencesOf(selection, 'claim' in request ? request.claim : [])
  const conflicts = consequences.conflicts.map((index) => plan.files[index]!)
  const { staying, going } = consequences.onlyCopies
  const vanished = plan.left.filter(isVanished)
  const changedSince = conflicts[0]?.conflict === 'changed-since'
  return (
    <>
      {openFilesByProgram(plan).map((open) => (
        <OpenFilesNotice model={model} open={open} />
      ))}
      <KeepMine model={model} consequences={consequences} />
      {conflicts[0] && (
        <Notice tone="warning">
          {(changedSince ? text.changedSince : text.conflicts)(conflicts.length, nameSome(conflicts))}{' '}
          <button
            type="button"
            class="link"
            onClick={() => (changedSince ? selection.set(consequences.conflicts, true) : onFocus(conflicts[0]!))}
          >
            {changedSince ? text.overwrite : text.show}
          </button>
        </Notice>
      )}
      {staying[0] && (
        <Notice tone="warning">
          {text.onlyCopiesStay(staying.length, nameSome(staying))}{' '}
          <button type="button" class="link" onClick={() => onFocus(staying[0]!)}>
            {text.show}
          </button>
        </Notice>
      )}
      {going.length > 0 && <Notice tone="warning">{text.onlyCopiesGo(going.length, nameSome(going))}</Notice>}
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
      <div class="preview-hints">
        {plan.headMoved && <Notice>{text.headMoved}</Notice>}
        {consequences.lockfiles.length > 0 && (
          <Notice>
            {text.lockfile(nameSome(consequences.lockfiles))} <code>{consequences.installers.join('; ')}</code>
          </Notice>
        )}
      </div>
    </>
  )
}

function OpenFilesNotice({ model, open }: { model: PreviewModel; open: OpenFiles }): JSX.Element {
  const { program, paths } = open
  return (
    <Notice tone="warning">
      <strong>{text.open(paths.length, nameSome(paths), program && visibleName(program))}</strong>{' '}
      {model.mayFreeFiles.value ? text.stopJob(text.verbs[model.request.value.kind].stopFirst) : text.stopProgram}{' '}
      <button type="button" class="link" onClick={() => void model.plan()}>
        {text.previewAgain}
      </button>
    </Notice>
  )
}

/** With no outside changes both choices give the same files, so the question is not asked. */
function KeepMine({ model, consequences }: { model: PreviewModel; consequences: Consequences }): JSX.Element | null {
  const request = model.request.value
  if (!('keepMine' in request) || (request.keepMine && consequences.notOurs === 0)) return null
  const { replaced, notOurs } = consequences
  return (
    <div class={replaced > 0 ? 'notice warning preview-keep' : 'notice preview-keep'}>
      <Icon name={replaced > 0 ? 'warning' : 'shield'} />
      <div>
        {replaced > 0 ? text.someReplaced(replaced) : notOurs > 0 ? text.allKept(notOurs) : text.nothingOutside}
      </div>
      <Segmented
        label={text.keepLabel}
        value={request.keepMine ? 'keep' : 'exact'}
        options={[
          { value: 'keep', label: text.keepMine },
          { value: 'exact', label: text.exact },
        ]}
        onChange={(choice) => model.setKeepMine(choice === 'keep')}
      />
    </div>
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

export function RunningNotice({ running }: { running: Running[] }): JSX.Element {
  return (
    <Notice tone="warning">
      {running.some((work) => work.process !== undefined) ? text.runningElsewhere : text.running}{' '}
      <ul class="preview-running">
        {running.map(({ kind, label, process }) => (
          <li>
            <strong>{text.runningKinds[kind]}</strong>
            <span class="truncate" title={label}>
              {kind === 'job' ? <code>{label}</code> : label}
            </span>
            {process !== undefined && <span>({text.process(process)})</span>}
          </li>
        ))}
      </ul>
    </Notice>
  )
}
