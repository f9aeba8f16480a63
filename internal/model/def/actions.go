package def

// WalkActions visits every action of the quest, those inside a random one too.
func (q *Quest) WalkActions(visit func(*Action)) {
	walkActions(q.Finish, visit)
	for _, t := range q.Tasks {
		t.WalkActions(visit)
	}
}

// WalkActions visits every action of the task, those inside a random one too.
func (t *Task) WalkActions(visit func(*Action)) {
	for _, rule := range t.Rules {
		if rule != nil {
			walkActions(rule.Do, visit)
		}
	}
	for _, option := range t.Options {
		walkActions(option.Do, visit)
	}
}

func walkActions(do []*Action, visit func(*Action)) {
	for _, a := range do {
		visit(a)
		for _, branch := range a.Branches {
			walkActions(branch.Do, visit)
		}
	}
}

// Emits reports whether some action of the task emits the attribute.
func (t *Task) Emits(attr *Attr) (emits bool) {
	t.WalkActions(func(a *Action) { emits = emits || a.Attr == attr })
	return emits
}
