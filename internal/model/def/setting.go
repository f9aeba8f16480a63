package def

// Setting declares a catalog field that belongs to one kind of condition, action or model, such as a streak's
// `grace`. Parsing, the JSON Schema, the comparison of catalogs and the wording all follow from the declaration.
type Setting struct {
	Name     string
	Doc      string
	Type     SettingType
	Min, Max int64 // of a WholeSetting
	Required bool  // for a condition or an action; a model's settings are optional
	Default  Value
	Words    string // a format with one verb for the value, such as "with grace %d"
}

// SettingType is the type of a setting's value.
type SettingType uint8

// The types, and the field of Value that each fills.
const (
	WholeSetting SettingType = iota // N
	NameSetting                     // Text
	JSONSetting                     // Text, as compact JSON
)

// Value is the value of a setting.
type Value struct {
	N    int64
	Text string
}

// Settings holds values by their setting's name. It leaves out defaults, so equal settings are equal maps.
type Settings map[string]Value

// Get returns a setting's value, or its default.
func (values Settings) Get(s *Setting) Value {
	if v, ok := values[s.Name]; ok {
		return v
	}
	return s.Default
}

// With adds a setting's value, and returns the map. The receiver may be nil.
func (values Settings) With(s *Setting, v Value) Settings {
	if v == s.Default {
		return values
	}
	if values == nil {
		values = Settings{}
	}
	values[s.Name] = v
	return values
}

// plain returns a setting's value as an int64 or a string, for formatting.
func (values Settings) plain(s *Setting) any {
	if s.Type == WholeSetting {
		return values.Get(s).N
	}
	return values.Get(s).Text
}

// Limits that both the parser and the settings of kinds use. The docs list them.
const (
	MaxTasks    = 1_000 // in a quest
	MaxDays     = 36_500
	MaxDistinct = 10_000 // values that one `distinct` tells apart
)
