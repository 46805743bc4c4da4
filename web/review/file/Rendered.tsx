import type { ComponentChildren, JSX } from 'preact'
import { useEffect, useMemo, useState } from 'preact/hooks'
import type { Bytes } from './reader.ts'
import { imageType, SVG, type View } from './contents.ts'
import type { Sides } from '../entries.ts'
import { describeState } from './describe.ts'
import type { ReviewProps } from '../props.ts'
import { paneText as text } from '../text.ts'

export const SIDES = ['before', 'after'] as const

/** The frame's sandbox stops scripts and forms. This prefix also keeps the page off the network, and its links shut. */
const INERT_PAGE =
  '<!doctype html><base target="_blank">' +
  `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">`

function useImageUrl(bytes: Bytes, type: string): string | undefined {
  const [url, setUrl] = useState<string>()
  useEffect(() => {
    const blob = new Blob([bytes], { type })
    if (type !== SVG) {
      const objectUrl = URL.createObjectURL(blob)
      setUrl(objectUrl)
      return () => URL.revokeObjectURL(objectUrl)
    }
    // Use a data URL. An <img> runs no script, but "Open image in new tab" would run an object URL's scripts with the
    // shell's origin.
    const reader = new FileReader()
    reader.onload = () => setUrl(reader.result as string)
    reader.readAsDataURL(blob)
    return () => reader.abort()
  }, [bytes, type])
  return url
}

interface PictureProps {
  bytes: Bytes
  type: string
  label: string
  opacity?: number
  onSize?(size: string): void
}

function Picture({ bytes, type, label, opacity, onSize }: PictureProps): JSX.Element | null {
  const url = useImageUrl(bytes, type)
  const [broken, setBroken] = useState<string>()
  if (!url) return null
  if (broken === url) return <p class="muted">{text.brokenImage}</p>
  return (
    <img
      src={url}
      alt={label}
      style={{ opacity }}
      onLoad={({ currentTarget }) => onSize?.(`${currentTarget.naturalWidth} × ${currentTarget.naturalHeight}`)}
      onError={() => setBroken(url)}
    />
  )
}

function Page({ bytes, label }: { bytes: Bytes; label: string }): JSX.Element {
  const source = useMemo(() => INERT_PAGE + new TextDecoder().decode(bytes), [bytes])
  return <iframe title={label} sandbox="" referrerpolicy="no-referrer" srcdoc={source} />
}

interface RenderedProps {
  path: string
  view: View
  sides: Sides
  bytes: Record<keyof Sides, Bytes>
  labels: ReviewProps['labels']
}

function Overlay({ path, bytes, labels }: RenderedProps): JSX.Element {
  const [blend, setBlend] = useState(50)
  const type = imageType(path)!
  return (
    <div class="review-overlay">
      <label>
        {labels.before}
        <input
          type="range"
          aria-label={text.blend}
          value={blend}
          onInput={(event) => setBlend(event.currentTarget.valueAsNumber)}
        />
        {labels.after}
      </label>
      <div class="review-canvas">
        <Picture bytes={bytes.before} type={type} label={labels.before} opacity={Math.min(1, 2 - blend / 50)} />
        <Picture bytes={bytes.after} type={type} label={labels.after} opacity={blend / 100} />
      </div>
    </div>
  )
}

function Figure({ side, path, view, sides, bytes, labels }: RenderedProps & { side: keyof Sides }): JSX.Element {
  const [size, setSize] = useState<string>()
  const state = describeState(sides[side])
  let body: ComponentChildren = <p class="muted">{state}</p>
  if (bytes[side].length > 0) {
    body =
      view === 'pages' ? (
        <Page bytes={bytes[side]} label={labels[side]} />
      ) : (
        <Picture bytes={bytes[side]} type={imageType(path)!} label={labels[side]} onSize={setSize} />
      )
  }
  return (
    <figure>
      <figcaption>
        <span class={`review-side ${side}`}>{labels[side]}</span>
        {bytes[side].length > 0 && <span class="muted">{size ? `${size} · ${state}` : state}</span>}
      </figcaption>
      <div class="review-canvas">{body}</div>
    </figure>
  )
}

/** Both sides of an image or a page, as they look. */
export function Rendered(props: RenderedProps): JSX.Element {
  if (props.view === 'overlay') return <Overlay {...props} />
  return (
    <div class="review-figures">
      {SIDES.map((side) => (
        <Figure key={side} side={side} {...props} />
      ))}
      {props.view === 'pages' && <p class="muted">{text.inertPage}</p>}
    </div>
  )
}
