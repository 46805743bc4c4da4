import base from './base.css?inline'

const sources = new Set([base])
let sheet: CSSStyleSheet | undefined

/** Adds a feature's `?inline` CSS to every island. They all share one sheet, so prefix class names. */
export function addStyles(css: string): void {
  sources.add(css)
  sheet?.replaceSync([...sources].join('\n'))
}

export function sharedSheet(): CSSStyleSheet {
  if (!sheet) {
    sheet = new CSSStyleSheet()
    addStyles(base)
  }
  return sheet
}
