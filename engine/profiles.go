package engine

// Profiles keeps profiles outside the store.
type Profiles interface{}
