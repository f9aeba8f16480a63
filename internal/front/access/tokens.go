package access

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/questd/questd/internal/codec/intake"
)

const maxFileBytes = 1 << 20

// The patterns leave lengths out: counted repeats are slow to compile, and every command would pay for that.
var (
	nameForm  = regexp.MustCompile(`^[\pL\pN][\pL\pN._@-]*$`)
	tokenForm = regexp.MustCompile(`^[A-Za-z0-9._~+/=-]+$`)
)

// entry is one line of a tokens file.
type entry struct {
	caller *Caller
	revoke context.CancelFunc
}

// table finds a token by its hash, so that the time of a look-up tells nothing of any token.
type table struct {
	byHash map[[sha256.Size]byte]entry
	// signers are the tokens that may sign a player's, by name. During a rotation two share one.
	signers map[string][]*Caller
}

// readTokens leaves the path out of its errors, since a token may have been given in its place.
func readTokens(path string) ([]byte, error) {
	var text []byte
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		text, err = io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("the file cannot be read: %w", failed.Err)
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("the file is over the limit of %d MiB", maxFileBytes>>20)
	}
	return text, err
}

// parseTokens quotes nothing in its errors: on a line that is wrong, any word may be the token.
func parseTokens(raw []byte) (*table, error) {
	text, err := io.ReadAll(intake.Text(bytes.NewReader(raw)))
	if err != nil {
		return nil, err
	}
	t := &table{byHash: map[[sha256.Size]byte]entry{}}
	var errs []error
	for i, line := range strings.Split(string(text), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if err := t.add(strings.Fields(line)); err != nil {
			errs = append(errs, fmt.Errorf("line %d: %w", i+1, err))
		}
	}
	return t, errors.Join(errs...)
}

func (t *table) add(words []string) error {
	if len(words) == 0 {
		return nil
	}
	if len(words) != 3 {
		return errors.New("write a name, roles and a token, with spaces between; several roles take commas and no spaces")
	}
	name, token := words[0], []byte(words[2])
	roles, ok := ParseRoles(words[1])
	hash := sha256.Sum256(token)
	switch _, twice := t.byHash[hash]; {
	case !nameForm.MatchString(name) || utf8.RuneCountInString(name) > 64:
		return errors.New("a name is up to 64 letters, digits and . _ @ -")
	case !ok:
		return errors.New("the roles are ingest, display, read-only, designer, support and operator")
	// it signs players' tokens, and HS256 asks for 32 bytes
	case !tokenForm.Match(token) || len(token) < 32 || len(token) > 256:
		return errors.New("a token is 32 to 256 letters, digits and . _ ~ + / = -; `questd token` makes one")
	case twice:
		return errors.New("an earlier line has the same token")
	}
	life, revoke := context.WithCancel(context.Background())
	t.byHash[hash] = entry{&Caller{Name: name, Roles: roles, life: life, key: func() []byte { return token }}, revoke}
	return nil
}

// succeed keeps the callers of old whose lines have not changed, and revokes the rest.
func (t *table) succeed(old *table) {
	for hash, was := range old.byHash {
		if now, ok := t.byHash[hash]; ok && now.caller.Name == was.caller.Name && now.caller.Roles == was.caller.Roles {
			t.byHash[hash] = was
		} else {
			was.revoke()
		}
	}
	t.signers = map[string][]*Caller{}
	for _, e := range t.byHash {
		if e.caller.Roles&(Display|Operator) != 0 {
			t.signers[e.caller.Name] = append(t.signers[e.caller.Name], e.caller)
		}
	}
}

// NewToken makes a token, and the line of a tokens file that admits it.
func NewToken(name, roles string) (token, line string, err error) {
	secret := make([]byte, 24)
	rand.Read(secret)
	token = "qd_" + hex.EncodeToString(secret)
	t := table{byHash: map[[sha256.Size]byte]entry{}}
	if err := t.add([]string{name, roles, token}); err != nil {
		return "", "", err
	}
	return token, name + " " + roles + " " + token + "\n", nil
}

// AppendLine adds a line to a tokens file. A file that it makes can be read by its owner alone.
func AppendLine(path, line string) error {
	text, err := readTokens(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return errors.New("the file is not UTF-8; save it so, or add the line yourself")
	}
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		line = "\n" + line
	}
	// A server would ignore the whole file, and the new token with it.
	if _, err := parseTokens(append(text, line...)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}
