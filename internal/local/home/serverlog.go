package home

import (
	"io"
	"os"
	"strings"

	"github.com/overlane/overlane/api"
)

const largestLog = 4 << 20

// NotePrefix starts a line of a server's log that is meant for whoever waits for that server to start.
const NotePrefix = "note: "

// logTail reads what is added to the server's log from now on.
type logTail struct {
	path   string
	offset int64
	said   string
	notify func(string)
}

func (l Local) tailLog(notify func(string)) *logTail {
	tail := &logTail{path: l.LogPath(), notify: notify}
	if info, err := os.Stat(tail.path); err == nil {
		tail.offset = info.Size()
	}
	return tail
}

// passOn reads the new whole lines, and passes on those that are notes.
func (t *logTail) passOn() {
	log, err := os.Open(t.path)
	if err != nil {
		return
	}
	defer log.Close()
	added, _ := io.ReadAll(io.NewSectionReader(log, t.offset, largestLog))
	for line := range strings.Lines(string(added)) {
		if !strings.HasSuffix(line, "\n") {
			return
		}
		t.offset += int64(len(line))
		if note, ok := strings.CutPrefix(line, NotePrefix); ok {
			t.notify(strings.TrimSpace(note))
		} else {
			t.said += line
		}
	}
}

// lastWords is the error that a server printed as it gave up, or else all that it said.
func (t *logTail) lastWords() error {
	t.passOn()
	said, next := t.said, ""
	if _, failure, found := strings.Cut("\n"+said, "\nerror: "); found {
		said, next, _ = strings.Cut(failure, "\nnext: ")
	}
	failure := couldNotStart(strings.ReplaceAll(strings.TrimSpace(said), "\n  ", "\n"))
	if strings.HasPrefix(next, string(DoUpgrade)) {
		return failure.Run(DoUpgrade)
	}
	return failure
}

func couldNotStart(cause string) *api.Failure {
	return api.Fail(api.CodeUnavailable, "the local server could not start: %s", cause).Run(api.DoDoctor)
}

func (l Local) openLog() (*os.File, error) {
	flags := os.O_CREATE | os.O_WRONLY | os.O_APPEND
	if old, err := os.Stat(l.LogPath()); err == nil && old.Size() >= largestLog {
		flags |= os.O_TRUNC
	}
	return os.OpenFile(l.LogPath(), flags, 0o600)
}
