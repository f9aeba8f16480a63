package httpapi

// Fleet is what these routes drive.
type Fleet interface{}

func (a *api) fleetRoutes() {}
