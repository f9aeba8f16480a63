package httpapi

// History is what these routes drive.
type History interface{}

func (a *api) historyRoutes() {}
