package git

import (
	"bufio"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"strings"
	"time"

	"github.com/overlane/overlane/api"
	"github.com/overlane/overlane/internal/local/trace"
)

const (
	treeMode      = "40000"
	symlinkMode   = "120000"
	submoduleMode = "160000"
)

// missingError names an object that the repository lacks, or holds as another kind.
type missingError struct{ kind, id string }

func (e *missingError) Error() string { return fmt.Sprintf("%s %s is missing", e.kind, e.id) }

// objectReader reads any number of objects through one git process.
type objectReader struct {
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

func (g runner) readObjects(ctx context.Context) (*objectReader, error) {
	cmd := g.command(ctx, "cat-file", "--batch")
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	defer trace.Since(time.Now(), cmd.Args...)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start git: %w", err)
	}
	return &objectReader{cmd, in, bufio.NewReader(out)}, nil
}

// close ends the process. Its status adds nothing to what read has reported.
func (o *objectReader) close() {
	_ = o.in.Close()
	_, _ = io.Copy(io.Discard, o.out)
	_ = o.cmd.Wait()
}

// object is what git has under a name. The zero object is none.
type object struct {
	id, kind string
	// content is left out, and whole false, for one that is too large.
	content string
	whole   bool
}

// ask reads git's answer, which is "<name> missing" LF, or "<id> <kind> <size>" LF <content> LF.
func (o *objectReader) ask(name string, mostBytes int) (found object, err error) {
	_, writeErr := io.WriteString(o.in, name+"\n")
	header, err := o.out.ReadString('\n')
	var size int
	if _, absent := fmt.Sscanf(header, "%s %s %d\n", &found.id, &found.kind, &size); absent != nil {
		found = object{}
	} else if found.whole = size <= mostBytes; found.whole {
		content := make([]byte, size+1)
		_, err = io.ReadFull(o.out, content)
		found.content = string(content[:size])
	} else {
		_, err = o.out.Discard(size + 1)
	}
	if err := errors.Join(writeErr, err); err != nil {
		return object{}, fmt.Errorf("git cat-file stopped at %q: %w", name, err)
	}
	return found, nil
}

// read returns the content of an object that has to be of a kind.
func (o *objectReader) read(kind, id string) (string, error) {
	if !isObjectID(id) {
		return "", &missingError{kind, id}
	}
	found, err := o.ask(id, math.MaxInt)
	if err == nil && (found.id != id || found.kind != kind) {
		return "", &missingError{kind, id}
	}
	return found.content, err
}

// treeOf returns the id of a commit's tree, which is on its first line.
func (o *objectReader) treeOf(c api.Commit) (string, error) {
	content, err := o.read("commit", string(c))
	first, _, _ := strings.Cut(content, "\n")
	return strings.TrimPrefix(first, "tree "), err
}

type treeEntry struct{ mode, name, id string }

// entries lists a tree, which is a run of <mode> SP <name> NUL <binary id>.
func (o *objectReader) entries(tree string) ([]treeEntry, error) {
	content, err := o.read("tree", tree)
	if err != nil {
		return nil, err
	}
	idSize := len(tree) / 2
	var entries []treeEntry
	for content != "" {
		label, rest, _ := strings.Cut(content, "\x00")
		mode, name, ok := strings.Cut(label, " ")
		if !ok || len(rest) < idSize {
			return nil, fmt.Errorf("tree %s is corrupt", tree)
		}
		// Some old tools padded the mode with a zero.
		entries = append(entries,
			treeEntry{strings.TrimPrefix(mode, "0"), name, hex.EncodeToString([]byte(rest[:idSize]))})
		content = rest[idSize:]
	}
	return entries, nil
}
