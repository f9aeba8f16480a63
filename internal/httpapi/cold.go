package httpapi

// Cold is what these routes drive.
type Cold interface{}

func (a *api) coldRoutes() {}
