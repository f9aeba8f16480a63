// Package formats holds stores as each released format left them, and tests that they still open whole.
// The fixtures of MongoDB, MySQL, the spool and the wire are with their own packages.
package formats
