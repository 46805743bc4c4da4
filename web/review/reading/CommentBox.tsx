import type { JSX } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { IconButton } from '../../ui/index.ts'
import { commentKey, type Comment, type Comments } from './comments.ts'
import { readingText as text } from './text.ts'

export function CommentBox({ comment, comments }: { comment: Comment; comments: Comments }): JSX.Element {
  const box = useRef<HTMLTextAreaElement>(null)
  const isOpening = comments.opening.value === commentKey(comment)
  useLayoutEffect(() => {
    if (!isOpening) return
    box.current!.focus()
    comments.opening.value = undefined
  }, [isOpening])

  function leave(keep: boolean): void {
    box.current!.closest<HTMLElement>('.review-scroller')!.focus({ preventScroll: true })
    if (!keep) comments.remove(comment)
  }

  function onKeyDown(event: KeyboardEvent): void {
    const isDone = event.key === 'Escape' || (event.key === 'Enter' && (event.ctrlKey || event.metaKey))
    if (!isDone || event.isComposing) return
    event.preventDefault()
    event.stopPropagation()
    leave(comment.note.trim() !== '')
  }

  return (
    <div class="review-comment">
      <textarea
        ref={box}
        class="input"
        aria-label={text.commentOn(comment.line)}
        placeholder={text.commentHint}
        value={comment.note}
        onInput={(event) => comments.write(comment, event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <IconButton icon="trash" label={text.deleteComment} onClick={() => leave(false)} />
    </div>
  )
}
