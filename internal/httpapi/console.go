package httpapi

func (a *api) consoleRoutes() {}
