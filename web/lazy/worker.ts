self.addEventListener('message', () => {})
