// This is shown when the app cannot load, so it uses none of the app's code and none of the shell's services.

const TEXTS = {
  en: {
    failed: 'The rewind timeline could not load.',
    advice: 'Reload the page. If that does not help, type /rewind doctor. Typed commands work without the timeline.',
    close: 'Close',
  },
  zh: {
    failed: '回退时间线无法加载。',
    advice: '请刷新页面。如果仍然无效，请输入 /rewind doctor。没有时间线也可以使用命令。',
    close: '关闭',
  },
}

const BOX = `position: fixed; top: 84px; right: 16px; z-index: 1000; display: grid; gap: 6px; justify-items: start;
  box-sizing: border-box; width: min(380px, 100vw - 32px); padding: 12px 16px; overflow-wrap: anywhere;
  border: 1px solid var(--dsw-alias-state-warn-primary, orange); border-radius: 12px;
  background: var(--dsw-alias-bg-layer-2, Canvas); color: var(--dsw-alias-label-primary, CanvasText);
  font: var(--dsw-font-xs-13, 13px sans-serif); box-shadow: var(--dsw-shadow-lv3, none)`
const BUTTON = `justify-self: end; padding: 4px 12px; border: 1px solid var(--dsw-alias-border-l4, gray);
  border-radius: 14px; background: none; color: inherit; font: inherit; cursor: pointer`

/** Returns a function that removes the message. */
export function showLoadFailure(cause: unknown): () => void {
  const text = TEXTS[(document.documentElement.lang || navigator.language).startsWith('zh') ? 'zh' : 'en']
  const box = document.createElement('div')
  const add = (tag: string, content: string, style = ''): HTMLElement => {
    const element = box.appendChild(document.createElement(tag))
    element.textContent = content
    element.style.cssText = style
    return element
  }
  const remove = (): void => box.remove()

  box.role = 'alert'
  box.style.cssText = BOX
  add('strong', text.failed)
  add('span', text.advice)
  add('small', cause instanceof Error ? cause.message : String(cause), 'color: var(--dsw-alias-label-secondary)')
  add('button', text.close, BUTTON).onclick = remove
  document.body.append(box)
  return remove
}
