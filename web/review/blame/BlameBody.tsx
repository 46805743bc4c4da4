import { useSignal } from '@preact/signals'
import type { JSX } from 'preact'
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import type { WirePath } from '../../../shared/files.ts'
import type { Blame, Origin } from '../../../shared/history.ts'
import { pathKey, visibleName, wirePath } from '../../paths.ts'
import { common } from '../../text/index.ts'
import { addStyles, Empty, Notice, Refused, Segmented, useLoad } from '../../ui/index.ts'
import { useDiffModel } from '../diff/DiffView.tsx'
import { diffWorker } from '../diff/workers.ts'
import { contentOf } from '../entries.ts'
import type { BodyProps } from '../file/body.ts'
import type { ContentsTools } from '../file/contents.ts'
import { EncodingChoice } from '../file/Notes.tsx'
import { encodingOf } from '../file/preferences.ts'
import { Waiting } from '../marks.tsx'
import type { Span } from '../props.ts'
import { changeText } from '../text.ts'
import css from './blame.css?inline'
import { BlamePage, type BlameContext } from './BlamePage.tsx'
import { loadBlame } from './load.ts'
import { openingLine, PAGE_LINES, pagesOfRuns, type Run } from './runs.ts'
import { blameText as text } from './text.ts'

addStyles(css)

const compare: ContentsTools['compare'] = (texts, signal) => diffWorker.run('compare', texts, signal)

/** The file before one of its changes, and the line in whose place that change wrote. */
interface Earlier {
  path: WirePath
  at: string
  line: number
}

type Wanted = 'earlier' | 'shown' | 'now'

/** The whole file with the origin of each line: as the change on show left it, as it is now, or before some change. */
export function BlameBody({ entry, span, review, reader, scroller }: BodyProps & { span: Span }): JSX.Element {
  const { app, session, labels } = review
  const [wanted, setWanted] = useState<Wanted>('shown')
  const [earlier, setEarlier] = useState<Earlier>()
  const shown =
    entry.file.after.kind === 'file' ? { at: span.to, label: labels.after } : { at: span.from, label: labels.before }
  const versions = [
    ...(earlier ? [{ value: 'earlier', label: text.earlier, at: earlier.at } as const] : []),
    ...(shown.at === undefined ? [] : [{ value: 'shown', ...shown } as const]),
    { value: 'now', label: common.now, at: undefined } as const,
  ]
  const { value, at, label } = versions.find((version) => version.value === wanted) ?? versions.at(-1)!
  const { path, line } = value === 'earlier' && earlier ? earlier : { path: wirePath(entry.file), line: undefined }
  const encoding = encodingOf(session, entry)

  const blamed = { session, path, at, since: at ?? shown.at, encoding }
  const request = useLoad(
    (signal) => loadBlame(blamed, { host: app.host, reader, compare }, signal),
    [at, pathKey(path), encoding],
  )

  function onShowEarlier({ from, before }: Origin, line: number): void {
    if (!before) return
    setEarlier({ path: before.path, at: from, line: before.places.findLast(([start]) => start <= line)?.[1] ?? 0 })
    setWanted('earlier')
  }

  function body(): JSX.Element {
    const state = request.state.value
    if (state?.status === 'refused') return <Refused refusal={state.refusal} onRetry={() => request.retry()} />
    if (state?.status !== 'ready') return <Waiting />
    if (!state.value) {
      return (
        <Empty icon="file" title={text.noText}>
          <p>{text.noTextDetail}</p>
        </Empty>
      )
    }
    const { blame, contents } = state.value
    if (contents.kind === 'none' || contents.kind === 'rendered') return <Empty icon="file" title={text.empty} />
    if (contents.kind !== 'text') return <Empty icon="file" title={changeText[contents.kind]} />
    const version = { path: blame.path.path, content: contentOf(blame.state)!, label }
    return (
      <>
        <div class="review-notes">
          {pathKey(blame.path) !== pathKey(entry.file) && <Notice>{text.atPath(visibleName(version.path))}</Notice>}
          {blame.rewritten && <Notice>{text.rewritten}</Notice>}
          {contents.after.encoding === 'other' && <EncodingChoice session={session} entry={entry} />}
        </div>
        <BlamedLines
          key={version.content}
          diff={contents}
          {...{ blame, line, version, review, scroller, onShowEarlier }}
        />
      </>
    )
  }

  return (
    <div class="blame-body">
      <div class="review-sides">
        <p class="truncate">{text.clickHint}</p>
        {versions.length > 1 && (
          <div class="blame-versions">
            <Segmented<Wanted> label={text.version} value={value} options={versions} onChange={setWanted} />
          </div>
        )}
      </div>
      {body()}
    </div>
  )
}

type BlamedLinesProps = Pick<BlameContext, 'review' | 'diff' | 'version' | 'scroller' | 'onShowEarlier'> & {
  blame: Blame
  /** The line to open at, in place of the newest. */
  line: number | undefined
}

function BlamedLines({ blame, line, ...context }: BlamedLinesProps): JSX.Element {
  const { diff, version } = context
  const root = useRef<HTMLDivElement>(null)
  const opened = useSignal<Run | undefined>(undefined)
  const model = useDiffModel(diff, version.path)
  const pages = useMemo(() => pagesOfRuns(blame.lines), [blame])
  const { sought } = context.review
  const start = useMemo(
    () => Math.min(line ?? openingLine(blame, diff.after.lines, sought), blame.lines.length - 1),
    [blame, line, sought],
  )

  useLayoutEffect(() => {
    const element = root.current!.querySelector(`[data-line="${start + 1}"]`)
    element?.scrollIntoView({ block: 'center' })
    if (sought && diff.after.lines[start]?.toLowerCase().includes(sought)) element?.classList.add('diff-sought')
    return () => element?.classList.remove('diff-sought')
  }, [start, sought])

  const shared = { ...context, opened, origins: blame.origins, colours: model.colours.value.after }
  return (
    <div ref={root} class="diff blame" style={{ '--digits': Math.max(2, String(blame.lines.length).length) }}>
      {pages.map((runs, page) => (
        <BlamePage key={page} runs={runs} pinned={page === Math.floor(start / PAGE_LINES)} {...shared} />
      ))}
    </div>
  )
}
