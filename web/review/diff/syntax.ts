import hljs from 'highlight.js/lib/common'
import cmake from 'highlight.js/lib/languages/cmake'
import dart from 'highlight.js/lib/languages/dart'
import dockerfile from 'highlight.js/lib/languages/dockerfile'
import elixir from 'highlight.js/lib/languages/elixir'
import groovy from 'highlight.js/lib/languages/groovy'
import haskell from 'highlight.js/lib/languages/haskell'
import powershell from 'highlight.js/lib/languages/powershell'
import protobuf from 'highlight.js/lib/languages/protobuf'
import scala from 'highlight.js/lib/languages/scala'
import { baseName } from '../../paths.ts'
import { TOKENS, type Colours } from './colours.ts'

const EXTRA_LANGUAGES = { cmake, dart, dockerfile, elixir, groovy, haskell, powershell, protobuf, scala }
for (const [name, language] of Object.entries(EXTRA_LANGUAGES)) hljs.registerLanguage(name, language)
hljs.registerAliases(['vue', 'svelte', 'htm'], { languageName: 'xml' })
hljs.registerAliases(['env', 'cfg', 'properties', 'npmrc', 'editorconfig'], { languageName: 'ini' })
hljs.registerAliases(['gradle'], { languageName: 'groovy' })

const SCOPES: Record<(typeof TOKENS)[number], string[]> = {
  '': ['subst', 'params'],
  keyword: ['keyword', 'doctag', 'template-tag', 'selector-tag', 'name', 'bullet'],
  string: ['string', 'regexp', 'link', 'code', 'addition'],
  comment: ['comment', 'quote'],
  constant: ['number', 'literal', 'attr', 'attribute', 'variable', 'template-variable', 'symbol', 'meta', 'section'],
  function: ['title', 'type', 'built_in', 'selector-class', 'selector-id'],
}
const TOKEN_OF_SCOPE = new Map(TOKENS.flatMap((token, index) => SCOPES[token].map((scope) => [scope, index] as const)))

export interface ColourRequest {
  path: string
  lines: string[]
}

/** Colours a whole file at once, so that a hunk inside a long comment or string comes out right. */
export function colourLines({ path, lines }: ColourRequest): Colours | undefined {
  // A name without a dot, such as Makefile, is its own extension.
  const language = baseName(path).split('.').at(-1)!
  if (!hljs.getLanguage(language)) return undefined
  const text = lines.join('\n')
  const { value } = hljs.highlight(text, { language, ignoreIllegals: true })

  const tokens = new Uint8Array(text.length)
  const open = [0]
  let offset = 0
  for (const [part, scope] of value.matchAll(/<span class="(?:hljs-)?([\w-]*)[^>]*>|<\/span>|&[^;]+;|[^<&]+/g)) {
    if (scope !== undefined) open.push(TOKEN_OF_SCOPE.get(scope) ?? open.at(-1)!)
    else if (part === '</span>') open.pop()
    else tokens.fill(open.at(-1)!, offset, (offset += part.startsWith('&') ? 1 : part.length))
  }

  const lineStarts = new Uint32Array(lines.length)
  for (let line = 1; line < lines.length; line++) lineStarts[line] = lineStarts[line - 1]! + lines[line - 1]!.length + 1
  return { tokens, lineStarts }
}
