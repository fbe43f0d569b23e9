package runner

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/overlane/overlane/api"
)

const (
	mask = "***"
	// shortestSecret keeps a variable that is set to "1" or "none" from masking ordinary words.
	shortestSecret = 8
)

// transcript masks secrets in a run's output, passes that on, and keeps its end.
type transcript struct {
	to      io.Writer
	secrets [][]byte
	// held may be the start of a secret whose rest has not been written yet.
	held []byte
	last []byte
}

func newTranscript(to io.Writer, secrets []string) *transcript {
	t := &transcript{to: to}
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) >= shortestSecret {
			t.secrets = append(t.secrets, []byte(secret))
		}
	}
	// One secret can hold another, as a database's URL holds its password.
	slices.SortFunc(t.secrets, func(a, b []byte) int { return len(b) - len(a) })
	return t
}

func (t *transcript) masked(p []byte) []byte {
	for _, secret := range t.secrets {
		p = bytes.ReplaceAll(p, secret, []byte(mask))
	}
	return p
}

func (t *transcript) Write(p []byte) (int, error) {
	all := t.masked(append(t.held, p...))
	safe := len(all)
	for _, secret := range t.secrets {
		for at := max(0, len(all)-len(secret)+1); at < safe; at++ {
			if bytes.HasPrefix(secret, all[at:]) {
				safe = at
			}
		}
	}
	t.emit(all[:safe])
	t.held = slices.Clone(all[safe:])
	return len(p), nil
}

func (t *transcript) emit(p []byte) {
	t.last = append(t.last, p[max(0, len(p)-api.MaxOutputBytes):]...)
	t.last = slices.Delete(t.last, 0, max(0, len(t.last)-api.MaxOutputBytes))
	if t.to != nil && len(p) > 0 {
		// A terminal that has gone must not fail the run.
		_, _ = t.to.Write(p)
	}
}

// close ends the output, and adds its tail to the result.
func (t *transcript) close(result Result) Result {
	t.emit(t.held)
	if result.Outcome == api.RunPassed {
		return result
	}
	result.Reason = storable(t.masked([]byte(strings.Join(strings.Fields(result.Reason), " "))))
	all := strings.TrimLeft(strings.TrimRight(string(t.last), "\r\n")+"\n("+result.Reason+")", "\n")
	result.Tail = storable([]byte(all))
	return result
}

// storable is the end of some bytes, as text that JSON and Postgres take.
func storable(p []byte) string {
	return strings.ToValidUTF8(strings.ReplaceAll(string(p[max(0, len(p)-api.MaxOutputBytes):]), "\x00", ""), "")
}
