import { useSignal } from '@preact/signals'
import type { JSX, RefObject } from 'preact'
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import type { Blame } from '../../../shared/history.ts'
import { wirePath } from '../../paths.ts'
import { Request } from '../../request.ts'
import { common } from '../../text/index.ts'
import { addStyles, Empty, Notice, Refused, Segmented } from '../../ui/index.ts'
import { DiffModel } from '../diff/model.ts'
import { diffWorker, syntaxWorker } from '../diff/workers.ts'
import { contentOf, type FileEntry } from '../entries.ts'
import type { ContentsTools } from '../file/contents.ts'
import { EncodingChoice } from '../file/Notes.tsx'
import { encodingOf } from '../file/preferences.ts'
import type { ContentReader } from '../file/reader.ts'
import { Waiting } from '../marks.tsx'
import type { ReviewProps, Span } from '../props.ts'
import { changeText } from '../text.ts'
import css from './blame.css?inline'
import { BlamePage, type BlameContext } from './BlamePage.tsx'
import { loadBlame, type LoadedBlame } from './load.ts'
import { newestLine, PAGE_LINES, pagesOfRuns, type Run } from './runs.ts'
import { blameText as text } from './text.ts'

addStyles(css)

interface BlameBodyProps {
  entry: FileEntry
  span: Span
  review: ReviewProps
  reader: ContentReader
  scroller: RefObject<HTMLElement | null>
}

const compare: ContentsTools['compare'] = (texts, signal) => diffWorker.run('compare', texts, signal)

/** The whole file with the origin of each line: as the change on show left it, or as it is now. */
export function BlameBody({ entry, span, review, reader, scroller }: BlameBodyProps): JSX.Element {
  const { app, session, labels } = review
  const [wanted, setWanted] = useState<'shown' | 'now'>('shown')
  const shown =
    entry.file.after.kind === 'file' ? { at: span.to, label: labels.after } : { at: span.from, label: labels.before }
  const { at, label } = wanted === 'shown' ? shown : { at: undefined, label: common.now }
  const encoding = encodingOf(session, entry)

  const [request] = useState(() => new Request<LoadedBlame | undefined>())
  function load(): void {
    const blamed = { session, path: wirePath(entry.file), at, encoding }
    void request.run((signal) => loadBlame(blamed, { host: app.host, reader, compare }, signal))
  }
  useLayoutEffect(load, [at, encoding])
  useLayoutEffect(() => () => request.cancel(), [])

  function body(): JSX.Element {
    const state = request.state.value
    if (state?.status === 'refused') return <Refused refusal={state.refusal} onRetry={load} />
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
    const version = { path: entry.file.path, content: contentOf(blame.state)!, label }
    return (
      <>
        <div class="review-notes">
          {blame.rewritten && <Notice>{text.rewritten}</Notice>}
          {contents.after.encoding === 'other' && <EncodingChoice session={session} entry={entry} />}
        </div>
        <BlamedLines key={version.content} diff={contents} {...{ blame, version, review, scroller }} />
      </>
    )
  }

  return (
    <div class="blame-body">
      <div class="review-sides">
        <p class="truncate">{text.clickHint}</p>
        {shown.at !== undefined && (
          <div class="review-options">
            <Segmented<typeof wanted>
              label={text.version}
              value={wanted}
              options={[
                { value: 'shown', label: shown.label },
                { value: 'now', label: common.now },
              ]}
              onChange={setWanted}
            />
          </div>
        )}
      </div>
      {body()}
    </div>
  )
}

type BlamedLinesProps = Pick<BlameContext, 'review' | 'diff' | 'version' | 'scroller'> & { blame: Blame }

function BlamedLines({ blame, ...context }: BlamedLinesProps): JSX.Element {
  const { diff, version } = context
  const root = useRef<HTMLDivElement>(null)
  const opened = useSignal<Run | undefined>(undefined)
  const model = useMemo(() => new DiffModel(diff), [diff])
  const pages = useMemo(() => pagesOfRuns(blame.lines), [blame])
  const start = useMemo(() => newestLine(blame), [blame])

  useEffect(() => {
    const abort = new AbortController()
    void model.colour(version.path, (request) => syntaxWorker.run('colour', request, abort.signal))
    return () => abort.abort()
  }, [model])
  useLayoutEffect(() => {
    root.current!.querySelector(`[data-line="${start + 1}"]`)?.scrollIntoView({ block: 'center' })
  }, [start])

  const shared = { ...context, opened, origins: blame.origins, colours: model.colours.value.after }
  return (
    <div ref={root} class="diff blame" style={{ '--digits': Math.max(2, String(blame.lines.length).length) }}>
      {pages.map((runs, page) => (
        <BlamePage key={page} runs={runs} pinned={page === Math.floor(start / PAGE_LINES)} {...shared} />
      ))}
    </div>
  )
}
