package def

// EachAction visits every action of the quest, also those inside a random one.
func (q *Quest) EachAction(visit func(*Action)) {
	var walk func([]*Action)
	walk = func(do []*Action) {
		for _, a := range do {
			visit(a)
			for _, branch := range a.Branches {
				walk(branch.Do)
			}
		}
	}
	walk(q.Finish)
	for _, t := range q.Tasks {
		for _, rule := range t.Rules {
			if rule != nil {
				walk(rule.Do)
			}
		}
		for _, option := range t.Options {
			walk(option.Do)
		}
	}
}
