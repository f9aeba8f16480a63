package main

import "regexp"

// These are kong's messages that quote what was typed.
var (
	strayArgument = regexp.MustCompile(`(?s)^(unexpected argument) (.*?)(, did you mean .*)?$`)
	dashedValue   = regexp.MustCompile(`(?s)^(--[\w-]+): expected .* value but got .*perhaps try .*`)
	notAPair      = regexp.MustCompile(`(?s)(expected "<key>=<value>") but got .*`)
	// looksSecret takes in URLs, DSNs, tokens and signing secrets, and leaves commands and most paths.
	looksSecret = regexp.MustCompile(`[@?=]|://|[A-Za-z0-9+]{20}`)
)

// usageError words a parser's error without the values that may be secret: a service's standard error is its log.
func usageError(err error) string {
	text := err.Error()
	if parts := strayArgument.FindStringSubmatch(text); parts != nil && looksSecret.MatchString(parts[2]) {
		return parts[1] + " (not shown, as it may be secret); is the flag before it missing?"
	}
	text = dashedValue.ReplaceAllString(text, "$1 needs a value; write one that begins with a hyphen as $1=VALUE")
	return notAPair.ReplaceAllString(text, "$1")
}
