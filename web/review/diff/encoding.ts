/** The UTF-16 flavour that a byte order mark names, if the bytes start with one. */
export function utf16Of(bytes: Uint8Array): 'utf-16le' | 'utf-16be' | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le'
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be'
  return undefined
}

/** What the user can read a file as when it is not UTF-8. In each, the byte 0x0a is always a line feed. */
export const LEGACY_ENCODINGS = [
  'GBK',
  'GB18030',
  'Big5',
  'Shift_JIS',
  'EUC-JP',
  'EUC-KR',
  'Windows-1252',
  'Windows-1251',
]
