export const name = 'filesnap'

export function apply(): void {}
