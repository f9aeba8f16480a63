package httpapi

// Observe is what these routes drive.
type Observe interface{}

func (a *api) observeRoutes() {}
