package httpapi

// Ops is what these routes drive.
type Ops interface{}

func (a *api) opsRoutes() {}
