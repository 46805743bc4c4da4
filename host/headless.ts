export const name = 'filesnap-headless'

export function apply(): void {}
