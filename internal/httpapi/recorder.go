package httpapi

// Recorder is what these routes drive.
type Recorder interface{}

func (a *api) recorderRoutes() {}
