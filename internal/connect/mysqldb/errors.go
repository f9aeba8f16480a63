package mysqldb

import (
	"errors"

	"github.com/go-sql-driver/mysql"

	"github.com/questd/questd/internal/connect/ownership"
)

// ErrNewer says that a later release has migrated the tables. Trying again does not help.
var ErrNewer = errors.New("upgrade questd")

// The server's error numbers.
const (
	errAccessToDatabase = 1044
	errAccessDenied     = 1045
	errUnknownDatabase  = 1049
	errTableExists      = 1050
	errColumnExists     = 1060
	errIndexExists      = 1061
	errAlreadyDropped   = 1091
	errCommandDenied    = 1142
	errNoSuchTable      = 1146
	errDeadlock         = 1213
)

// Foreign reports whether the tables are not for this node to use: they are a later release's, or another store's.
func Foreign(err error) bool {
	return ownership.Refused(err) || errors.Is(err, ErrNewer)
}

// Misconfigured reports whether err needs a person: foreign tables, a wrong account or database, or a missing right.
// A node that meets such an error as it starts should refuse to. Any other error may be an outage.
func Misconfigured(err error) bool {
	switch Number(err) {
	case errAccessToDatabase, errAccessDenied, errUnknownDatabase, errCommandDenied:
		return true
	}
	return Foreign(err)
}

// Number returns the server's error number in err, or 0 if the server did not give one.
func Number(err error) uint16 {
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return refusal.Number
	}
	return 0
}

// IsDeadlock reports whether the server rolled a transaction back to end a deadlock. It can be run again.
func IsDeadlock(err error) bool { return Number(err) == errDeadlock }

// IsNoSuchTable reports whether a statement named a table that does not exist.
func IsNoSuchTable(err error) bool { return Number(err) == errNoSuchTable }

func doneBefore(err error) bool {
	switch Number(err) {
	case errTableExists, errColumnExists, errIndexExists, errAlreadyDropped:
		return true
	}
	return false
}
