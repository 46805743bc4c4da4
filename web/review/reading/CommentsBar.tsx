import type { JSX } from 'preact'
import type { SessionProps } from '../../app.ts'
import { baseName, visibleName } from '../../paths.ts'
import { Button, Icon } from '../../ui/index.ts'
import { commentsOf } from './comments.ts'
import { readingText as text } from './text.ts'

/** Counts the comments of every file and turn, and hands them to the composer. */
export function CommentsBar({ review, onSent }: { review: SessionProps; onSent?(): void }): JSX.Element | null {
  const { app, session } = review
  const comments = commentsOf(review)
  const written = comments.written.value
  if (written.length === 0) return null
  const places = written.map(({ path, line }) => `${visibleName(baseName(path))}:${line}`).join(', ')

  async function send(): Promise<void> {
    const answer = await app.host.call('quotable', { session, paths: written.map(({ path }) => ({ path })) })
    // On a double click, the first click may have taken the comments already.
    if (comments.written.peek().length === 0) return
    app.addToComposer(session, comments.takePrompt(answer.ok ? answer.value.map(({ path }) => path) : []))
    onSent?.()
  }

  return (
    <div class="review-comments">
      <Icon name="comment" size={14} />
      <strong>{text.comments(written.length)}</strong>
      <span class="muted truncate" title={places}>
        {places}
      </span>
      <Button small variant="primary" onClick={() => void send()}>
        {text.toComposer}
      </Button>
    </div>
  )
}
